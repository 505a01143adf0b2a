package io.skua.spark.write;

import io.skua.spark.frame.Frame;
import io.skua.spark.frame.FrameSealer;
import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;

/**
 * The frame that each partition is filling. A buffer starts small and grows to a whole frame, so
 * memory follows the data rather than the number of partitions.
 */
final class PartitionBuffers implements AutoCloseable {
  /** Frees some of the writer's memory, which may mean sealing these buffers. */
  interface Relief {
    void freeMemory() throws IOException;
  }

  private static final byte[] NONE = new byte[0];

  private final WriterMemory memory;
  private final FrameSealer sealer;
  private final Sampler sampler;
  private final Relief relief;
  private final int firstBytes;
  private final byte[][] buffers;
  private final int[] ends;
  private final int[] sequences;
  private final long[] rawBytes;
  private final byte[] lengthPrefix = new byte[Integer.BYTES];
  private long sealedBytes;
  private int startedPartitions;

  /** Buffers start at {@code expectedBytes}, which saves growing them if the guess is good. */
  PartitionBuffers(
      int partitions,
      int expectedBytes,
      WriterMemory memory,
      FrameSealer sealer,
      Sampler sampler,
      Relief relief) {
    this.memory = memory;
    this.sealer = sealer;
    this.sampler = sampler;
    this.relief = relief;
    this.firstBytes = Math.min(Frame.MAX_BYTES, expectedBytes);
    buffers = new byte[partitions][];
    ends = new int[partitions];
    sequences = new int[partitions];
    rawBytes = new long[partitions];
    Arrays.fill(buffers, NONE);
  }

  /** Appends a length and that many bytes, within one frame unless they are longer than a frame. */
  void appendRow(int partition, Object base, long offset, int length) throws IOException {
    if (sampler.followsAppends()) {
      sampler.addRow(partition, base, offset, length);
    }
    byte[] buffer = buffers[partition];
    int end = ends[partition];
    if (buffer.length - end - Integer.BYTES < length) {
      if (length > Frame.MAX_BYTES - Frame.HEADER_BYTES - Integer.BYTES) {
        appendLargeRow(partition, base, offset, length);
        return;
      }
      buffer = makeRoom(partition, Integer.BYTES + length);
      end = ends[partition];
    }
    Frame.putInt(buffer, end, length);
    copy(base, offset, buffer, end + Integer.BYTES, length);
    ends[partition] = end + Integer.BYTES + length;
  }

  private void appendLargeRow(int partition, Object base, long offset, int length)
      throws IOException {
    makeRoom(partition, Integer.BYTES);
    Frame.putInt(lengthPrefix, 0, length);
    fill(partition, lengthPrefix, Platform.BYTE_ARRAY_OFFSET, Integer.BYTES);
    fill(partition, base, offset, length);
  }

  /** Appends bytes, which frames may divide anywhere. */
  void append(int partition, Object base, long offset, int length) throws IOException {
    if (sampler.followsAppends()) {
      sampler.addBytes(partition, base, offset, length);
    }
    fill(partition, base, offset, length);
  }

  private void fill(int partition, Object base, long offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      byte[] buffer = buffers[partition];
      if (ends[partition] == buffer.length) {
        buffer = makeRoom(partition, 1);
      }
      int piece = Math.min(length - done, buffer.length - ends[partition]);
      copy(base, offset + done, buffer, ends[partition], piece);
      ends[partition] += piece;
      done += piece;
    }
  }

  static void copy(Object base, long offset, byte[] target, int at, int length) {
    if (base instanceof byte[] array) {
      System.arraycopy(array, (int) (offset - Platform.BYTE_ARRAY_OFFSET), target, at, length);
    } else {
      Platform.copyMemory(base, offset, target, Platform.BYTE_ARRAY_OFFSET + (long) at, length);
    }
  }

  private byte[] makeRoom(int partition, int bytes) throws IOException {
    if (ends[partition] + bytes > Frame.MAX_BYTES) {
      seal(partition, false);
    }
    if (ends[partition] + bytes > buffers[partition].length) {
      if (!memory.hasRoomFor(sizeFor(partition, bytes))) {
        relief.freeMemory();
      }
      grow(partition, sizeFor(partition, bytes));
    }
    return buffers[partition];
  }

  private int sizeFor(int partition, int bytes) {
    int needed = Math.max(Frame.HEADER_BYTES, ends[partition]) + bytes;
    // After a partition has been emptied for want of memory, the guess is known to be too dear.
    return sequences[partition] == 0 ? Math.max(firstBytes, needed) : needed;
  }

  private void grow(int partition, int bytes) {
    byte[] old = buffers[partition];
    byte[] grown = memory.take(bytes);
    buffers[partition] = grown;
    if (old == NONE) {
      ends[partition] = Frame.HEADER_BYTES;
      startedPartitions += sequences[partition] == 0 ? 1 : 0;
    } else {
      System.arraycopy(old, 0, grown, 0, ends[partition]);
      memory.giveBack(old);
    }
  }

  private void seal(int partition, boolean last) throws IOException {
    sealedBytes += ends[partition];
    rawBytes[partition] += ends[partition] - Frame.HEADER_BYTES;
    sealer.seal(partition, sequences[partition]++, last, buffers[partition], ends[partition]);
    ends[partition] = Frame.HEADER_BYTES;
  }

  /** Seals every buffer and frees it. With {@code last}, that also ends every partition. */
  void sealAll(boolean last) throws IOException {
    for (int partition = 0; partition < buffers.length; partition++) {
      if (last && buffers[partition] == NONE && sequences[partition] > 0) {
        // Its frames went out before it was known that there would be no more.
        grow(partition, Frame.HEADER_BYTES);
      }
      if (buffers[partition] != NONE) {
        seal(partition, last);
        free(partition);
      }
    }
  }

  private void free(int partition) {
    memory.giveBack(buffers[partition]);
    buffers[partition] = NONE;
    ends[partition] = 0;
  }

  /** How much has been appended to each partition and sealed, without the frames' headers. */
  long[] rawBytes() {
    return rawBytes;
  }

  /** The mean size, before compression, of the partitions that are not empty. */
  int meanPartitionBytes() {
    return (int) Math.min(Frame.MAX_BYTES, sealedBytes / Math.max(1, startedPartitions));
  }

  @Override
  public void close() {
    for (int partition = 0; partition < buffers.length; partition++) {
      if (buffers[partition] != NONE) {
        free(partition);
      }
    }
  }
}
