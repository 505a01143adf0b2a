package io.skua.spark.store;

import io.skua.transport.block.ByteSink;
import io.skua.transport.block.FileBytes;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file that many threads read, opened on first use. */
final class SharedFile implements FileBytes, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

  private final File file;
  private volatile @Nullable FileChannel channel;
  private volatile long knownBytes;

  SharedFile(File file) {
    this.file = file;
  }

  File name() {
    return file;
  }

  /** A range past the end fails here, and not in the middle of a connection's stream. */
  void giveTo(ByteSink sink, long position, int length) throws IOException {
    if (position + length > knownBytes) {
      knownBytes = file.length();
    }
    if (position + length > knownBytes) {
      read(position, sink.reserve(length));
    } else {
      sink.take(this, position, length);
    }
  }

  @Override
  public long send(long position, long length, WritableByteChannel socket) throws IOException {
    FileChannel from = channel();
    try {
      long sent = from.transferTo(position, length, socket);
      if (sent == 0 && position >= from.size()) {
        knownBytes = 0;
        throw new EOFException(file + " is shorter than its index says");
      }
      return sent;
    } catch (ClosedChannelException e) {
      if (from.isOpen()) {
        throw e;
      }
      // A task that was killed has closed it. The next call opens it again.
      return 0;
    }
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    long origin = position - target.position();
    while (target.hasRemaining()) {
      int before = target.position();
      try {
        if (channel().read(target, origin + before) < 0) {
          throw new EOFException(file + " is shorter than its index says");
        }
      } catch (ClosedChannelException e) {
        // Killing a task that is reading closes the channel under all the others, who carry on.
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        target.position(before);
      }
    }
  }

  private FileChannel channel() throws IOException {
    FileChannel current = channel;
    return current != null && current.isOpen() ? current : open();
  }

  private synchronized FileChannel open() throws IOException {
    FileChannel current = channel;
    if (current == null || !current.isOpen()) {
      current = FileChannel.open(file.toPath());
      channel = current;
    }
    return current;
  }

  @Override
  public synchronized void close() {
    FileChannel current = channel;
    channel = null;
    try {
      if (current != null) {
        current.close();
      }
    } catch (IOException e) {
      LOG.debug("Could not close {}", file, e);
    }
  }
}
