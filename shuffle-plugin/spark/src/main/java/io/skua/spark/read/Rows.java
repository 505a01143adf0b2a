package io.skua.spark.read;

import io.skua.spark.frame.Frame;
import io.skua.spark.frame.FrameReader;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.Tuple2;

/**
 * SQL rows, read where they lie in their frame. One row object is reused, as Spark's reader does.
 */
final class Rows extends Records {
  private final FrameReader frames;
  private final UnsafeRow row;
  private final Tuple2<Object, Object> record;
  private byte[] payload = new byte[0];
  private int position;
  private int end;
  private byte[] apart = new byte[256];

  Rows(
      TaskBlocks input,
      FrameReader frames,
      int fields,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    super(input, context, metrics);
    this.frames = frames;
    this.row = new UnsafeRow(fields);
    this.record = new Tuple2<>(0, row);
  }

  @Override
  boolean isReady() {
    return position < end;
  }

  @Override
  boolean refill() throws IOException {
    if (!frames.next()) {
      return false;
    }
    payload = frames.payload();
    position = frames.payloadStart();
    end = frames.payloadEnd();
    return true;
  }

  @Override
  Product2<Object, Object> take() throws IOException {
    int length = Frame.getInt(payload, position);
    position += Integer.BYTES;
    if (length >= 0 && length < end - position) {
      row.pointTo(payload, Platform.BYTE_ARRAY_OFFSET + (long) position, length);
      position += length;
    } else {
      setApart(length);
    }
    return record;
  }

  /**
   * A row must outlast the next {@code hasNext}, which overwrites the frame. So a frame's last row
   * is copied out, and a row that is longer than a frame is put together in the same way.
   */
  private void setApart(int length) throws IOException {
    if (length < 0 || position > end) {
      throw new IOException("The block has a row of impossible length");
    }
    if (apart.length < length) {
      apart = new byte[length];
    }
    for (int done = 0; ; ) {
      int piece = Math.min(length - done, end - position);
      System.arraycopy(payload, position, apart, done, piece);
      position += piece;
      done += piece;
      if (done == length) {
        break;
      }
      if (frames.isLast() || !refill()) {
        throw new IOException("The block ends within a row");
      }
    }
    row.pointTo(apart, length);
  }
}
