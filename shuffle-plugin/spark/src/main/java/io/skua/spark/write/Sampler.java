package io.skua.spark.write;

import io.skua.spark.frame.Frame;
import io.skua.spark.frame.RecordFormat;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.apache.spark.unsafe.Platform;

/**
 * Keeps two samples of the blocks that are appended to it, and measures how well they would
 * compress on stock Spark. One is of windows, which are runs of consecutive records spread evenly
 * over each block. The other is of single SQL rows, chosen by their hashes, and is the same in
 * whatever order the rows arrive.
 */
final class Sampler implements AutoCloseable {
  /** What samples came to, without the codec's overhead for each block. */
  static final class Tally {
    private long original;
    private long compressed;
    private boolean rough;

    /** Whether it lacks many of the rows, or has too many copies of a few. */
    boolean isRough() {
      return rough || isEmpty();
    }

    boolean isEmpty() {
      return original == 0;
    }

    double ratio() {
      return isEmpty() ? 1 : (double) Math.max(1, compressed) / original;
    }
  }

  /** With more partitions, reading a block back costs less than hashing every row. */
  private static final int FEW_PARTITIONS = 32;

  /** A shorter window would miss much of what a codec gains from neighbours. */
  private static final int WINDOW_BITS = 11;

  private static final int WINDOW_BYTES = 1 << WINDOW_BITS;

  /** A longer row is not sampled by its hash. */
  private static final int MAX_ROW_BYTES = 32 << 10;

  /** The windows get more bytes than the rows, since each tells less than as many single rows. */
  private static final int WINDOWS_PER_ROWS = 2;

  /** Rows that come to more or less than expected, by this factor, are much repeated. */
  private static final double MAX_SURPRISE = 1.5;

  /** The multiples of the golden ratio, and of the root of two, fill a range most evenly. */
  private static final long GOLDEN = 0x9E3779B97F4A7C15L;

  private static final long ROOT_TWO = 0x6A09E667F3BCC909L;

  private final Workspace workspace;
  private final byte[] windowPage;
  private final byte[] rowPage;
  private final Reservoir windows;
  private final Reservoir rows;
  private final long[] positions;
  private final boolean followsAppends;

  Sampler(int partitions, Workspace workspace) {
    this.workspace = workspace;
    windowPage = workspace.take(Workspace.PAGE_BYTES);
    rowPage = workspace.take(Workspace.PAGE_BYTES);
    windows = new Reservoir(windowPage);
    rows = new Reservoir(rowPage);
    positions = new long[partitions];
    followsAppends = partitions <= FEW_PARTITIONS;
    restart(1.0 / Math.max(8, partitions / 2));
  }

  /** Whether the writer is to add every record as it appends it. */
  boolean followsAppends() {
    return followsAppends;
  }

  private void restart(double share) {
    rows.restart(share);
    windows.restart(WINDOWS_PER_ROWS * share);
  }

  void addRow(int partition, Object base, long offset, int length) {
    if (length <= MAX_ROW_BYTES) {
      int hash = rowKey(base, offset, length);
      if (rows.wants(hash)) {
        rows.add(hash, partition, true, base, offset, length);
      }
    }
    if (length > WINDOW_BYTES) {
      addBytes(partition, base, offset, length);
      return;
    }
    int key = windowKey(partition);
    positions[partition] += Integer.BYTES + length;
    if (windows.wants(key)) {
      windows.add(key, partition, true, base, offset, length);
    }
  }

  /** Takes bytes that a window may end anywhere in. */
  void addBytes(int partition, Object base, long offset, int length) {
    for (int done = 0; done < length; ) {
      int piece = (int) Math.min(length - done, WINDOW_BYTES - positions[partition] % WINDOW_BYTES);
      int key = windowKey(partition);
      if (windows.wants(key)) {
        windows.add(key, partition, false, base, offset + done, piece);
      }
      positions[partition] += piece;
      done += piece;
    }
  }

  private int windowKey(int partition) {
    return (int) (((positions[partition] >>> WINDOW_BITS) * GOLDEN + partition * ROOT_TWO) >>> 33);
  }

  /** Every row pays for this, so it reads only four words. A row's first word marks its nulls. */
  private static int rowKey(Object base, long offset, int length) {
    long hash = ROOT_TWO + length;
    int last = length / Long.BYTES - 1;
    if (last > 0) {
      hash += word(base, offset, 1) * GOLDEN;
      hash += Long.rotateLeft(word(base, offset, Math.min(2, last)) * GOLDEN, 16);
      hash += Long.rotateLeft(word(base, offset, last - last / 4) * GOLDEN, 32);
      hash += Long.rotateLeft(word(base, offset, last) * GOLDEN, 48);
    }
    hash = (hash ^ hash >>> 32) * ROOT_TWO;
    return (int) (((hash ^ hash >>> 29) * GOLDEN) >>> 33);
  }

  private static long word(Object base, long offset, int index) {
    return Platform.getLong(base, offset + (long) index * Long.BYTES);
  }

  /** Forgets everything, and samples the input's next block instead, for about this many bytes. */
  void replaceWith(LoggedBlocks input, RecordFormat format, long blockBytes, int limit)
      throws IOException {
    restart((double) limit / blockBytes);
    positions[0] = 0;
    input.startBlock();
    byte[] buffer = workspace.take(MAX_ROW_BYTES);
    try {
      if (format != RecordFormat.ROWS) {
        readBytes(input, buffer, blockBytes);
        return;
      }
      for (long left = blockBytes; left > 0; ) {
        input.readPayload(buffer, 0, Integer.BYTES);
        int length = Frame.getInt(buffer, 0);
        if (length > MAX_ROW_BYTES) {
          readBytes(input, buffer, length);
        } else {
          input.readPayload(buffer, 0, length);
          addRow(0, buffer, Platform.BYTE_ARRAY_OFFSET, length);
        }
        left -= Integer.BYTES + length;
      }
    } finally {
      workspace.giveBack(buffer);
    }
  }

  private void readBytes(LoggedBlocks input, byte[] buffer, long bytes) throws IOException {
    for (long left = bytes; left > 0; left -= MAX_ROW_BYTES) {
      int piece = (int) Math.min(left, MAX_ROW_BYTES);
      input.readPayload(buffer, 0, piece);
      addBytes(0, buffer, Platform.BYTE_ARRAY_OFFSET, piece);
    }
  }

  /** Adds the windows of these sorted partitions, for the given share of their rows. */
  void measureWindows(int[] partitions, double share, StockCodec codec, Tally tally)
      throws IOException {
    Reservoir.Choice choice = windows.choose(among(partitions), WINDOWS_PER_ROWS * share, false);
    measure(choice, choice.bytes, codec, tally);
  }

  /**
   * Adds a share of these partitions' rows, in the order of their hashes. The sample has all copies
   * of a row or none, and copies take little room. So if it is far from its share of the
   * partitions' {@code bytes}, it is still taken to stand for that share.
   */
  void measureRows(int[] partitions, long bytes, double share, StockCodec codec, Tally tally)
      throws IOException {
    Reservoir.Choice choice = rows.choose(among(partitions), share, true);
    double expected = bytes * Math.min(share, rows.share());
    boolean rough =
        choice.bytes > expected * MAX_SURPRISE || choice.bytes < expected / MAX_SURPRISE;
    tally.rough |= rough;
    measure(choice, rough ? Math.round(expected) : choice.bytes, codec, tally);
  }

  private static IntPredicate among(int[] partitions) {
    return partition -> Arrays.binarySearch(partitions, partition) >= 0;
  }

  private static void measure(
      Reservoir.Choice choice, long standsFor, StockCodec codec, Tally tally) throws IOException {
    if (choice.bytes > 0) {
      tally.original += standsFor;
      tally.compressed += codec.sizeOf(choice) - codec.overheadBytes();
    }
  }

  @Override
  public void close() {
    workspace.giveBack(windowPage);
    workspace.giveBack(rowPage);
  }
}
