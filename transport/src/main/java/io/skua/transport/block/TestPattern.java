package io.skua.transport.block;

import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A block that every owner has, so that a link can be tried before it is trusted with real data.
 */
public final class TestPattern implements Item {
  /** Engines' groups are never negative. */
  public static final long GROUP = -1;

  /** Long enough to need several of any transport's segments. */
  public static final int BYTES = 96 << 10;

  public static BlockList blocks() {
    return new BlockList(GROUP).add(0, 0, 1, BYTES);
  }

  @Override
  public int parts() {
    return 1;
  }

  @Override
  public long offsetOf(int part) {
    return (long) part * BYTES;
  }

  @Override
  public void read(int part, long position, int length, ByteSink sink) throws IOException {
    // Random, so that an earlier test left in the buffer fails the checksum.
    byte[] bytes = new byte[length];
    ThreadLocalRandom.current().nextBytes(bytes);
    sink.reserve(length).put(bytes);
  }

  @Override
  public void release() {}
}
