package io.skua.transport.block;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** A file that holds an item's bytes. Any thread may call it. */
public interface FileBytes {
  /** Fills the target. */
  void read(long position, ByteBuffer target) throws IOException;

  /**
   * Has the kernel send some of a range, with no copy through this process. Returns how many bytes
   * the channel took, and throws if the file ends before {@code position}.
   */
  long send(long position, long length, WritableByteChannel channel) throws IOException;
}
