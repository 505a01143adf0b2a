package io.skua.cli.perf;

import io.skua.cli.CommandFailure;
import java.io.IOException;
import java.time.Duration;

/** How many bytes some work moved, and in what time. */
record Pace(long bytes, long nanos) {
  /** Returns how many bytes it moved. */
  interface Work {
    long run() throws IOException;
  }

  /** Repeats the work for at least the time. */
  static Pace of(Duration time, Work work) {
    long start = System.nanoTime();
    long bytes = 0;
    try {
      do {
        bytes += work.run();
      } while (System.nanoTime() - start < time.toNanos());
    } catch (IOException e) {
      throw new CommandFailure("a transfer failed: " + e.getMessage());
    }
    return new Pace(bytes, System.nanoTime() - start);
  }

  double bytesPerSecond() {
    return 1e9 * bytes / nanos;
  }
}
