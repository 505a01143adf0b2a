package io.skua.spark.write;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongToIntFunction;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Product2;
import scala.Tuple2;

/** Kinds of SQL rows, which compress by anything from 1 to 200. A row follows from its id. */
enum Table {
  RANDOM,
  KEYS,
  PADDED,
  URLS,
  FEW_VALUES,
  CONSTANT;

  private UnsafeRow rowOf(long id) {
    return switch (this) {
      case RANDOM -> row("", new SplittableRandom(id).longs(12).toArray());
      case KEYS -> row("", id / 4, mix(id) % 200_000);
      case PADDED -> row("x".repeat(110) + id, mix(id));
      case URLS ->
          row("https://example.com/shop/" + mix(id) % 50 + "/item?id=" + mix(~id) % 90_000, id);
      case FEW_VALUES -> row("country " + mix(id) % 20, mix(id) % 5);
      case CONSTANT -> row("the same in every row".repeat(5), 1);
    };
  }

  /** About this many bytes of rows, with ascending ids. A record's key is its partition. */
  List<Product2<Object, Object>> records(long firstId, int bytes, LongToIntFunction partitioner) {
    return LongStream.range(firstId, firstId + bytes / rowOf(firstId).getSizeInBytes())
        .<Product2<Object, Object>>mapToObj(
            id -> new Tuple2<>(partitioner.applyAsInt(id), rowOf(id)))
        .toList();
  }

  static LongToIntFunction byHash(int partitions) {
    return id -> (int) (mix(31 * id + 7) % partitions);
  }

  private static long mix(long id) {
    return new SplittableRandom(id).nextLong() >>> 1;
  }

  private static UnsafeRow row(String text, long... numbers) {
    UnsafeRowWriter writer = new UnsafeRowWriter(numbers.length + (text.isEmpty() ? 0 : 1));
    writer.resetRowWriter();
    for (int i = 0; i < numbers.length; i++) {
      writer.write(i, numbers[i]);
    }
    if (!text.isEmpty()) {
      writer.write(numbers.length, UTF8String.fromString(text));
    }
    return writer.getRow();
  }
}
