package io.skua.transport.block;

import java.io.IOException;

/** Blocks read one after another, by one thread. Each block of each list comes exactly once. */
public interface BlockStream extends AutoCloseable {
  /** Moves to the next block, dropping the rest of this one. Returns false after the last. */
  boolean nextBlock() throws IOException;

  /** The list that the current block, or the block that just failed, is in. */
  BlockList list();

  /** That block's place in {@link #list}. */
  int index();

  /** How many bytes of the current block are still unread. */
  long remaining();

  /** Reads exactly {@code length} bytes, which must not be more than {@link #remaining}. */
  void read(byte[] target, int offset, int length) throws IOException;

  @Override
  void close();
}
