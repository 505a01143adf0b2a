package io.skua.transport.block;

import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes an item's bytes, in order. */
public interface ByteSink {
  /**
   * Takes bytes that lie in a slab of any memory. The sink may use them there until the item is
   * released.
   */
  void take(Slab slab, int offset, int length) throws IOException;

  /** Takes bytes that lie in a file. The sink may read them until the item is released. */
  default void take(FileBytes file, long position, int length) throws IOException {
    file.read(position, reserve(length));
  }

  /** Returns a buffer with exactly {@code length} bytes remaining, for the item to fill now. */
  ByteBuffer reserve(int length) throws IOException;
}
