package io.skua.cli.perf;

import java.time.Duration;

/** The measuring end, in one mode. */
interface Meter extends AutoCloseable {
  /**
   * Moves a few messages and compares every byte. Returns the way that they came, for a heading.
   */
  String verify(int size);

  /** The time from asking for one message to having it, with nothing else in flight. */
  double latencyMicros(int size, Duration time);

  /** With many messages in a request, and several requests in flight. */
  double megabytesPerSecond(int size, Duration time);

  @Override
  void close();
}
