package io.skua.hadoop.consumer;

/**
 * Judges by the segments so far whether a reducer is large. Starting UCX costs a short one more
 * than it saves. Any thread may call it.
 */
final class Forecast {
  static final String SHORT =
      "this reducer expects under 32 MB, too little to be worth starting UCX";

  private static final long MIN_UCX_BYTES = 32_000_000;

  private final int maps;
  private int segmentsSeen;
  private double bytesSeen;
  private boolean large;

  Forecast(int maps) {
    this.maps = maps;
  }

  /** Returns true once: for the segment that first shows the reducer to be large. */
  synchronized boolean provesLarge(long segmentBytes) {
    if (large) {
      return false;
    }
    bytesSeen += segmentBytes;
    large = bytesSeen / ++segmentsSeen * maps >= MIN_UCX_BYTES;
    return large;
  }
}
