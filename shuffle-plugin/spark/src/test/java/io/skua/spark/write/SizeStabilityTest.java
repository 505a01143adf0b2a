package io.skua.spark.write;

import static org.assertj.core.api.Assertions.assertThat;
import static scala.collection.JavaConverters.asScalaBuffer;

import io.skua.spark.Format;
import io.skua.spark.LocalSpark;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.adaptive.ShufflePartitionsUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Option;
import scala.Product2;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/**
 * A map task that reads a shuffle gets its blocks in another order in every run. Each trial here
 * runs a stage twice in that way, and looks at what changes.
 */
@ExtendWith(LocalSpark.class)
class SizeStabilityTest {
  private static final int MAPS = 3;
  private static final int UPSTREAM_MAPS = 6;
  private static final int CORES = 8;

  private interface Writer {
    long[] sizes(List<Product2<Object, Object>> records) throws IOException;
  }

  /** In how many trials any size changed, and in how many the coalesced partitions did. */
  private static final class Changes {
    int sizes;
    int plans;

    void trial(Writer writer, List<List<List<Product2<Object, Object>>>> maps) throws IOException {
      long[] first = stage(writer, maps, new Random(1));
      long[] second = stage(writer, maps, new Random(2));
      sizes += Arrays.equals(first, second) ? 0 : 1;
      plans += coalesced(first).equals(coalesced(second)) ? 0 : 1;
    }

    @Override
    public String toString() {
      return "sizes changed in " + sizes + " and plans in " + plans;
    }
  }

  private static long[] stage(
      Writer writer, List<List<List<Product2<Object, Object>>>> maps, Random random)
      throws IOException {
    List<long[]> sizes = new ArrayList<>();
    for (List<List<Product2<Object, Object>>> map : maps) {
      List<List<Product2<Object, Object>>> blocks = new ArrayList<>(map);
      Collections.shuffle(blocks, random);
      sizes.add(writer.sizes(blocks.stream().flatMap(List::stream).toList()));
    }
    long[] sums = new long[sizes.get(0).length];
    Arrays.setAll(sums, partition -> sizes.stream().mapToLong(map -> map[partition]).sum());
    return sums;
  }

  /** Where adaptive execution would start each partition. */
  private static List<Integer> coalesced(long[] sizes) {
    Seq<Seq<ShufflePartitionSpec>> specs =
        ShufflePartitionsUtil.coalescePartitions(
            asScalaBuffer(List.of(Option.apply(new MapOutputStatistics(0, sizes)))),
            asScalaBuffer(List.of(Option.<Seq<ShufflePartitionSpec>>empty())),
            64 << 20,
            CORES,
            1);
    return specs.isEmpty()
        ? List.of()
        : JavaConverters.seqAsJavaList(specs.head()).stream()
            .map(spec -> ((CoalescedPartitionSpec) spec).startReducerIndex())
            .toList();
  }

  private static void compare(String codec, int partitions, int mapBytes, int trialsPerTable)
      throws IOException {
    Sizes sizes = Sizes.of(Format.ROWS, codec, partitions);
    Changes stock = new Changes();
    Changes skua = new Changes();
    Random random = new Random(partitions);
    for (Table table : Table.values()) {
      for (int trial = 0; trial < trialsPerTable; trial++) {
        int blockBytes = random.nextInt(mapBytes / 2, mapBytes) / UPSTREAM_MAPS;
        List<List<List<Product2<Object, Object>>>> maps = new ArrayList<>();
        while (maps.size() < MAPS) {
          maps.add(
              random
                  .longs(UPSTREAM_MAPS, 0, 100_000_000)
                  .mapToObj(id -> table.records(id, blockBytes, Table.byHash(partitions)))
                  .toList());
        }
        stock.trial(sizes::onStock, maps);
        skua.trial(sizes::onSkua, maps);
      }
    }
    System.out.printf(
        "%s, %d partitions, %d trials: on stock %s, on Skua %s%n",
        codec, partitions, trialsPerTable * Table.values().length, stock, skua);
    assertThat(stock.sizes).isPositive();
    assertThat(skua.sizes).isLessThanOrEqualTo(stock.sizes);
    assertThat(skua.plans).isLessThanOrEqualTo(stock.plans);
  }

  @Test
  void sizesAndPlansChangeNoMoreOftenThanOnStock() throws IOException {
    compare("lz4", 50, 400_000, 2);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "lz4,200,400000",
    "zstd,200,400000",
    "lz4,200,3000000",
    "zstd,200,3000000",
    "lz4,24,8000000",
    "zstd,24,8000000"
  })
  void theSameHoldsForShortAndLongBlocks(String codec, int partitions, int mapBytes)
      throws IOException {
    compare(codec, partitions, mapBytes, 8);
  }
}
