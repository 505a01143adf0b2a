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
import java.util.stream.IntStream;
import java.util.stream.Stream;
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

  /** The tables that a trial's upstream maps take in turn. */
  private static final List<List<Table>> ALIKE = Stream.of(Table.values()).map(List::of).toList();

  private static final List<List<Table>> MIXED =
      List.of(
          List.of(Table.RANDOM, Table.PADDED),
          List.of(Table.RANDOM, Table.CONSTANT),
          List.of(Table.URLS, Table.PADDED, Table.RANDOM));

  private interface Writer {
    long[] sizes(List<Product2<Object, Object>> records) throws IOException;
  }

  /** In how many trials any size changed, and in how many the coalesced partitions did. */
  private static final class Changes {
    int sizes;
    int plans;
    double widest;

    /** Returns whether the plan changed. */
    boolean trial(Writer writer, List<List<List<Product2<Object, Object>>>> maps)
        throws IOException {
      long[] first = stage(writer, maps, new Random(1));
      long[] second = stage(writer, maps, new Random(2));
      sizes += Arrays.equals(first, second) ? 0 : 1;
      boolean changed = !coalesced(first).equals(coalesced(second));
      plans += changed ? 1 : 0;
      for (int partition = 0; partition < first.length; partition++) {
        double change = Math.abs(first[partition] - second[partition]);
        widest =
            Math.max(widest, change / Math.max(1, Math.max(first[partition], second[partition])));
      }
      return changed;
    }

    @Override
    public String toString() {
      return "sizes changed in %d, by up to %.0f%%, and plans in %d"
          .formatted(sizes, 100 * widest, plans);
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

  private record Comparison(Changes stock, Changes skua) {}

  private static Comparison compare(
      List<List<Table>> inputs, String codec, int partitions, int mapBytes, int trialsPerInput)
      throws IOException {
    Sizes sizes = Sizes.of(Format.ROWS, codec, partitions);
    Changes stock = new Changes();
    Changes skua = new Changes();
    Random random = new Random(partitions);
    List<List<Table>> onlyOnSkua = new ArrayList<>();
    for (List<Table> tables : inputs) {
      for (int trial = 0; trial < trialsPerInput; trial++) {
        int blockBytes = random.nextInt(mapBytes / 2, mapBytes) / UPSTREAM_MAPS;
        List<List<List<Product2<Object, Object>>>> maps = new ArrayList<>();
        while (maps.size() < MAPS) {
          maps.add(
              IntStream.range(0, UPSTREAM_MAPS)
                  .mapToObj(map -> tables.get(map % tables.size()))
                  .map(
                      table ->
                          table.records(
                              random.nextLong(100_000_000), blockBytes, Table.byHash(partitions)))
                  .toList());
        }
        boolean onStock = stock.trial(sizes::onStock, maps);
        if (skua.trial(sizes::onSkua, maps) && !onStock) {
          onlyOnSkua.add(tables);
        }
      }
    }
    int trials = trialsPerInput * inputs.size();
    System.out.printf(
        "%s, %d partitions, %d trials: on stock %s; on Skua %s; on Skua alone in %s%n",
        codec, partitions, trials, stock, skua, onlyOnSkua);
    assertThat(onlyOnSkua).hasSizeLessThanOrEqualTo(trials / 6);
    assertThat(skua.widest).isLessThan(Math.max(stock.widest, 0.2));
    return new Comparison(stock, skua);
  }

  private static void assertNoWorseThanStock(Comparison comparison) {
    Changes stock = comparison.stock();
    Changes skua = comparison.skua();
    assertThat(stock.sizes).isPositive();
    assertThat(skua.sizes).isLessThanOrEqualTo(stock.sizes);
    assertThat(skua.plans).isLessThanOrEqualTo(stock.plans);
  }

  @Test
  void sizesAndPlansChangeNoMoreOftenThanOnStock() throws IOException {
    assertNoWorseThanStock(compare(ALIKE, "lz4", 50, 400_000, 2));
  }

  @Test
  void theFirstRowsToArriveDoNotDecide() throws IOException {
    assertThat(compare(MIXED, "lz4", 4, 3_000_000, 1).skua().sizes).isZero();
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"lz4,12,12000000", "zstd,40,12000000", "lz4,2,50000000"})
  void mixedInputsAndHugeBlocksSeldomChangeAPlanThatStockKeeps(
      String codec, int partitions, int mapBytes) throws IOException {
    compare(MIXED, codec, partitions, mapBytes, partitions > 2 ? 4 : 1);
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
    assertNoWorseThanStock(compare(ALIKE, codec, partitions, mapBytes, 8));
  }
}
