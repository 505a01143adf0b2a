package io.skua.spark.read;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;

/** Records that the shuffle's own serializer reads, from one stream after another. */
final class DeserializedRecords extends Records {
  private final TaskBlocks input;
  private final ChunkedStreams streams;
  private final SerializerInstance serializer;
  private @Nullable Iterator<Tuple2<Object, Object>> current;

  DeserializedRecords(
      TaskBlocks input,
      ChunkedStreams streams,
      SerializerInstance serializer,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    super(input, context, metrics);
    this.input = input;
    this.streams = streams;
    this.serializer = serializer;
  }

  @Override
  boolean isReady() {
    return current != null && current.hasNext();
  }

  @Override
  boolean refill() throws IOException {
    InputStream stream = streams.nextStream();
    current =
        stream == null
            ? null
            : serializer.deserializeStream(new Guarded(stream)).asKeyValueIterator();
    return current != null;
  }

  @Override
  Product2<Object, Object> take() {
    return Objects.requireNonNull(current).next();
  }

  /** A serializer takes an {@code EOFException} for the end of the data, so none may reach it. */
  private final class Guarded extends InputStream {
    private final InputStream in;

    Guarded(InputStream in) {
      this.in = in;
    }

    @Override
    public int read() {
      try {
        return in.read();
      } catch (IOException e) {
        throw input.fetchFailed(e);
      }
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      try {
        return in.read(target, offset, length);
      } catch (IOException e) {
        throw input.fetchFailed(e);
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
