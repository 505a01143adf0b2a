package io.skua.spark.read;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.skua.spark.store.Budget;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * One block of unknown length, as Spark's client streams it in. It stays on the heap while a budget
 * lasts, and otherwise moves to a temporary file. Any thread may call it.
 */
final class Download implements DownloadFile, DownloadFileWritableChannel {
  private record Overflow(File file, FileChannel channel) {}

  private final Budget heap;
  private final Supplier<File> newFile;
  private final TransportConf conf;
  private final List<byte[]> pieces = new ArrayList<>();
  private int heapBytes;
  private @Nullable Overflow overflow;
  private boolean open = true;
  private boolean deleted;

  Download(Budget heap, Supplier<File> newFile, TransportConf conf) {
    this.heap = heap;
    this.newFile = newFile;
    this.conf = conf;
  }

  @Override
  public DownloadFileWritableChannel openForWriting() {
    return this;
  }

  @Override
  public synchronized int write(ByteBuffer source) throws IOException {
    int length = source.remaining();
    if (deleted) {
      // A failure here would close a connection that other tasks share.
      source.position(source.limit());
    } else if (!open) {
      throw new ClosedChannelException();
    } else if (overflow == null && heap.tryTake(length)) {
      byte[] piece = new byte[length];
      source.get(piece);
      pieces.add(piece);
      heapBytes += length;
    } else {
      writeAll(source, overflow == null ? moveToFile() : overflow);
    }
    return length;
  }

  private Overflow moveToFile() throws IOException {
    File file = newFile.get();
    Overflow opened = new Overflow(file, FileChannel.open(file.toPath(), CREATE_NEW, WRITE));
    overflow = opened;
    for (byte[] piece : pieces) {
      writeAll(ByteBuffer.wrap(piece), opened);
    }
    freePieces();
    return opened;
  }

  private static void writeAll(ByteBuffer source, Overflow target) throws IOException {
    while (source.hasRemaining()) {
      target.channel().write(source);
    }
  }

  private void freePieces() {
    pieces.clear();
    heap.giveBack(heapBytes);
    heapBytes = 0;
  }

  /** The block keeps its share of the budget until it is deleted. */
  @Override
  public synchronized ManagedBuffer closeAndRead() throws IOException {
    close();
    if (overflow != null) {
      return new FileSegmentManagedBuffer(conf, overflow.file(), 0, overflow.file().length());
    }
    return new Pieces(List.copyOf(pieces), heapBytes);
  }

  /** A block on the heap, whose pieces are joined only for a caller that wants one buffer. */
  private static final class Pieces extends NioManagedBuffer {
    private final List<byte[]> pieces;
    private final int bytes;

    Pieces(List<byte[]> pieces, int bytes) {
      super(ByteBuffer.allocate(0));
      this.pieces = pieces;
      this.bytes = bytes;
    }

    @Override
    public long size() {
      return bytes;
    }

    @Override
    public InputStream createInputStream() {
      return new SequenceInputStream(
          Collections.enumeration(pieces.stream().map(ByteArrayInputStream::new).toList()));
    }

    @Override
    public ByteBuffer nioByteBuffer() {
      ByteBuffer whole = ByteBuffer.allocate(bytes);
      pieces.forEach(whole::put);
      return whole.flip();
    }
  }

  @Override
  public synchronized boolean isOpen() {
    return open;
  }

  @Override
  public synchronized void close() throws IOException {
    open = false;
    if (overflow != null) {
      overflow.channel().close();
    }
  }

  @Override
  public synchronized boolean delete() {
    deleted = true;
    JavaUtils.closeQuietly(this);
    freePieces();
    return overflow == null || overflow.file().delete();
  }

  @Override
  public synchronized String path() {
    return overflow == null ? "the heap" : overflow.file().getPath();
  }
}
