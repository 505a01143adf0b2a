package io.skua.spark.write;

import io.skua.spark.frame.Frame;
import io.skua.spark.frame.RecordFormat;
import java.io.IOException;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.unsafe.Platform;

/**
 * Measures how well some blocks of a map output would compress on stock Spark. A ratio is the
 * compressed length, less the codec's overhead for each block, over the original one.
 */
final class Sampler implements AutoCloseable {
  /**
   * The highest limit. A sample by hash may exceed its limit, and has the rest of a page for it.
   */
  static final int MAX_BYTES = 128 << 10;

  private static final int MAX_ROW_BYTES = 32 << 10;

  /** A longer block is not read to its end. */
  private static final long MAX_HASHED_BYTES = 16 << 20;

  /** A sampled row's key is its hash, with its place in the page as the lowest bits. */
  private static final long PLACE = (1 << 18) - 1;

  private final long[] rawBytes;
  private final boolean rows;
  private final Function<int[], LoggedBlocks> blocks;
  private final StockCodec codec;
  private final Workspace workspace;
  private final byte[] page;
  private long[] keys = new long[64];
  private int keyCount;

  /** The function opens the blocks of the given partitions. */
  Sampler(
      long[] rawBytes,
      RecordFormat format,
      Function<int[], LoggedBlocks> blocks,
      StockCodec codec,
      Workspace workspace) {
    this.rawBytes = rawBytes;
    this.rows = format == RecordFormat.ROWS;
    this.blocks = blocks;
    this.codec = codec;
    this.workspace = workspace;
    page = workspace.take(Workspace.PAGE_BYTES);
  }

  /** The ratio of the first {@code limit} bytes of each block. */
  double asArrived(int[] partitions, int limit) throws IOException {
    LoggedBlocks input = blocks.apply(partitions);
    long original = 0;
    long compressed = 0;
    for (int partition : partitions) {
      int length = (int) Math.min(limit, rawBytes[partition]);
      input.startBlock();
      input.readPayload(page, 0, length);
      for (long at = 0; rows && at + Integer.BYTES <= length; ) {
        at += Integer.BYTES + toStocksFormat((int) at);
      }
      original += length;
      compressed += codec.sizeOf(block -> block.write(page, 0, length)) - codec.overheadBytes();
    }
    return (double) Math.max(1, compressed) / original;
  }

  /**
   * The ratio of about {@code limit} bytes of each block's rows, which are both chosen and ordered
   * by their hashes. Neither the ratio nor its absence depends on the order of arrival. It is
   * absent for records other than SQL rows, for huge blocks and rows, and if a few rows fill a
   * block with their copies.
   */
  OptionalDouble inHashOrder(int[] partitions, int limit) throws IOException {
    if (!rows) {
      return OptionalDouble.empty();
    }
    LoggedBlocks input = blocks.apply(partitions);
    long original = 0;
    long compressed = 0;
    for (int partition : partitions) {
      int length = pickRows(input, rawBytes[partition], limit);
      if (length == 0) {
        return OptionalDouble.empty();
      }
      original += length;
      compressed += sizeOfPickedRows() - codec.overheadBytes();
    }
    return OptionalDouble.of((double) Math.max(1, compressed) / original);
  }

  /** Returns how many bytes of the next block it put in the page, or 0 if it has no sample. */
  private int pickRows(LoggedBlocks input, long blockBytes, int limit) throws IOException {
    if (blockBytes > MAX_HASHED_BYTES) {
      return 0;
    }
    input.startBlock();
    long highestHash = (long) ((double) limit / blockBytes * Long.MAX_VALUE);
    keyCount = 0;
    int end = 0;
    for (long left = blockBytes; left > 0; ) {
      input.readPayload(page, end, Integer.BYTES);
      int length = Frame.getInt(page, end);
      if (length > MAX_ROW_BYTES) {
        return 0;
      }
      int row = end + Integer.BYTES;
      input.readPayload(page, row, length);
      left -= Integer.BYTES + length;
      long hash =
          XXH64.hashUnsafeBytes(page, Platform.BYTE_ARRAY_OFFSET + (long) row, length, 0) >>> 1;
      if (hash <= highestHash) {
        addKey((hash & ~PLACE) | end);
        end = row + length;
        if (end > page.length - Integer.BYTES - MAX_ROW_BYTES) {
          return 0;
        }
      }
    }
    return end;
  }

  private void addKey(long key) {
    if (keyCount == keys.length) {
      keys = Arrays.copyOf(keys, 2 * keyCount);
    }
    keys[keyCount++] = key;
  }

  private long sizeOfPickedRows() throws IOException {
    Arrays.sort(keys, 0, keyCount);
    return codec.sizeOf(
        block -> {
          for (int i = 0; i < keyCount; i++) {
            int at = (int) (keys[i] & PLACE);
            block.write(page, at, Integer.BYTES + toStocksFormat(at));
          }
        });
  }

  /** Returns the length of the row at this place, having made it big-endian there. */
  private int toStocksFormat(int at) {
    int length = Frame.getInt(page, at);
    Frame.putInt(page, at, Integer.reverseBytes(length));
    return length;
  }

  @Override
  public void close() {
    workspace.giveBack(page);
  }
}
