package io.skua.transport.block;

import java.io.IOException;

/** A stored output: an unchanging run of bytes, divided into parts. */
public interface Item {
  int parts();

  /** Where a part starts; for {@code part == parts()}, the item's length. */
  long offsetOf(int part) throws IOException;

  /**
   * Gives {@code length} bytes to the sink, from {@code position}, which is in {@code part} or
   * later.
   */
  void read(int part, long position, int length, ByteSink sink) throws IOException;

  /** Whether all its bytes lie in slabs, so that {@link #read} only says where they are. */
  default boolean liesInSlabs() {
    return false;
  }

  void release();
}
