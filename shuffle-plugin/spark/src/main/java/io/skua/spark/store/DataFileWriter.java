package io.skua.spark.store;

import io.skua.transport.memory.Slab;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/**
 * Appends to a file from many pieces, in a few large writes. Nothing is whole until {@link #flush}.
 */
public final class DataFileWriter implements AutoCloseable {
  private static final int BUFFER_BYTES = 256 << 10;

  private final WritableByteChannel channel;
  private final ByteBuffer buffer;

  /** Makes a buffer for any number of writers to use, one after another. */
  public static ByteBuffer newBuffer() {
    return ByteBuffer.allocateDirect(BUFFER_BYTES);
  }

  public DataFileWriter(File file, ByteBuffer buffer) throws IOException {
    this(new FileOutputStream(file, true).getChannel(), buffer);
  }

  DataFileWriter(WritableByteChannel channel, ByteBuffer buffer) {
    this.channel = channel;
    this.buffer = buffer.clear();
  }

  public void write(ByteBuffer source, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int piece = Math.min(length - done, room());
      int at = buffer.position();
      buffer.put(at, source, offset + done, piece).position(at + piece);
      done += piece;
    }
  }

  void write(Slab source, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int piece = Math.min(length - done, room());
      source.read(offset + done, buffer.limit(buffer.position() + piece));
      buffer.limit(buffer.capacity());
      done += piece;
    }
  }

  void copy(SharedFile source, long position, long length) throws IOException {
    for (long done = 0; done < length; ) {
      int piece = (int) Math.min(length - done, room());
      source.read(position + done, buffer.limit(buffer.position() + piece));
      buffer.limit(buffer.capacity());
      done += piece;
    }
  }

  private int room() throws IOException {
    if (!buffer.hasRemaining()) {
      flush();
    }
    return buffer.remaining();
  }

  public void flush() throws IOException {
    buffer.flip();
    while (buffer.hasRemaining()) {
      channel.write(buffer);
    }
    buffer.clear();
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
