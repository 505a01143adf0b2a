package io.skua.spark.write;

import io.skua.spark.frame.Frame;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.unsafe.Platform;

/**
 * A page of all the pieces of a map output whose keys are under a threshold. The threshold halves
 * whenever they do not fit, so which pieces remain does not depend on the order that they came in.
 */
final class Reservoir {
  /** Keys are spread evenly from zero to below this. */
  private static final double KEYS = 1L << 31;

  // A piece is its key, partition and length, as ints, and then its bytes.
  private static final int PARTITION = 4;
  private static final int LENGTH = 8;
  private static final int BYTES = 12;

  /** A chosen piece is its rank, with its place in the page as the lowest bits. */
  private static final int PLACE_BITS = 18;

  private final byte[] page;
  private long threshold;
  private int end;

  Reservoir(byte[] page) {
    this.page = page;
  }

  /** Empties it, to keep at most this share of what follows. */
  void restart(double share) {
    threshold = (long) (Math.min(1, share) * KEYS);
    end = 0;
  }

  double share() {
    return threshold / KEYS;
  }

  boolean wants(int key) {
    return key < threshold;
  }

  /** A row is kept as stock Spark writes it, after its big-endian length. */
  void add(int key, int partition, boolean isRow, Object base, long offset, int length) {
    int bytes = length + (isRow ? Integer.BYTES : 0);
    while (wants(key) && end + BYTES + bytes > page.length) {
      halve();
    }
    if (wants(key)) {
      Frame.putInt(page, end, key);
      Frame.putInt(page, end + PARTITION, partition);
      Frame.putInt(page, end + LENGTH, bytes);
      if (isRow) {
        Frame.putInt(page, end + BYTES, Integer.reverseBytes(length));
      }
      end += BYTES + bytes;
      PartitionBuffers.copy(base, offset, page, end - length, length);
    }
  }

  private void halve() {
    threshold /= 2;
    int kept = 0;
    for (int at = 0; at < end; ) {
      int size = BYTES + length(at);
      if (wants(Frame.getInt(page, at))) {
        System.arraycopy(page, at, page, kept, size);
        kept += size;
      }
      at += size;
    }
    end = kept;
  }

  private int length(int at) {
    return Frame.getInt(page, at + LENGTH);
  }

  /**
   * At most this share of some partitions: in the order of the pieces' hashes, or else partition by
   * partition as they came.
   */
  Choice choose(IntPredicate partitions, double share, boolean byHash) {
    long[] pieces = new long[64];
    int count = 0;
    int bytes = 0;
    for (int at = 0; at < end; at += BYTES + length(at)) {
      int partition = Frame.getInt(page, at + PARTITION);
      if (Frame.getInt(page, at) < share * KEYS && partitions.test(partition)) {
        if (count == pieces.length) {
          pieces = Arrays.copyOf(pieces, 2 * count);
        }
        long offset = Platform.BYTE_ARRAY_OFFSET + (long) at + BYTES;
        long rank = byHash ? XXH64.hashUnsafeBytes(page, offset, length(at), 0) : partition;
        pieces[count++] = rank << PLACE_BITS | at;
        bytes += length(at);
      }
    }
    Arrays.sort(pieces, 0, count);
    return new Choice(Arrays.copyOf(pieces, count), bytes);
  }

  /** Valid until the reservoir next changes. */
  final class Choice implements StockCodec.Content {
    private final long[] pieces;
    final int bytes;

    private Choice(long[] pieces, int bytes) {
      this.pieces = pieces;
      this.bytes = bytes;
    }

    @Override
    public void writeTo(OutputStream block) throws IOException {
      for (long piece : pieces) {
        int at = (int) (piece & ((1 << PLACE_BITS) - 1));
        block.write(page, at + BYTES, length(at));
      }
    }
  }
}
