package io.skua.spark.write;

import io.skua.spark.Format;
import io.skua.spark.Shuffle;
import io.skua.spark.Task;
import io.skua.spark.store.OutputStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Product2;
import scala.reflect.ClassTag$;

/** The sizes that Spark would plan by, for one map task's records, from either writer. */
record Sizes(Format format, SerializerManager stockFormat, int partitions) {
  /** The codec {@code none} stands for {@code spark.shuffle.compress=false}. */
  static Sizes of(Format format, String codec, int partitions) {
    SparkConf conf =
        codec.equals("none")
            ? new SparkConf(false).set("spark.shuffle.compress", "false")
            : new SparkConf(false).set("spark.io.compression.codec", codec);
    return new Sizes(format, new SerializerManager(format.serializer(), conf), partitions);
  }

  /** Each block is one stream of Spark's serializer inside one of its codec. */
  long[] onStock(List<Product2<Object, Object>> records) {
    long[] sizes = new long[partitions];
    records.stream()
        .collect(Collectors.groupingBy(record -> (int) record._1() % partitions))
        .forEach(
            (partition, block) ->
                sizes[partition] = MapStatus.decompressSize(MapStatus.compressSize(length(block))));
    return sizes;
  }

  private long length(List<Product2<Object, Object>> block) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    SerializationStream stream =
        format
            .serializer()
            .newInstance()
            .serializeStream(stockFormat.wrapForCompression(new ShuffleBlockId(0, 0, 0), bytes));
    for (Product2<Object, Object> record : block) {
      stream.writeKey(record._1(), ClassTag$.MODULE$.Object());
      stream.writeValue(record._2(), ClassTag$.MODULE$.Object());
    }
    stream.flush();
    stream.close();
    return bytes.size();
  }

  long[] onSkua(List<Product2<Object, Object>> records) throws IOException {
    try (OutputStore store = Shuffle.newStore(0);
        Task task = Task.roomy()) {
      Shuffle shuffle = newShuffle();
      return in(shuffle.write(shuffle.writer(store, task), records.stream()));
    }
  }

  Shuffle newShuffle() {
    return new Shuffle(format.serializer(), partitions).sizedFor(stockFormat);
  }

  long[] in(MapStatus status) {
    return IntStream.range(0, partitions).mapToLong(status::getSizeForBlock).toArray();
  }
}
