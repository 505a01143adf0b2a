package io.skua.spark.write;

import io.skua.spark.frame.RecordFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * What stock Spark would have written for each block of one map output. Spark turns these sizes
 * into partitions and files, and a query that is run twice must get the same ones, so they follow
 * from the records alone: from each block's exact length before compression, and from how well
 * samples of the blocks compress.
 *
 * <p>Blocks of like length form a group, which has one ratio. A hot key's block, or a nearly empty
 * one, compresses unlike the others and so says nothing about them.
 */
final class SizeEstimate {
  /** A block with over a fifth of the output is a group by itself, if it is well above the mean. */
  private static final int LARGE_SHARE = 5;

  private static final double ABOVE_MEAN = 1.25;

  /** Each other group has blocks down to a quarter of its longest, and the last has the rest. */
  private static final int GROUP_SPAN = 4;

  private static final int SHARED_GROUPS = 3;

  /** A group's sample is one block, or up to four where it takes more to make this many bytes. */
  private static final int ENOUGH_BYTES = 32 << 10;

  private static final int MAX_SAMPLED_BLOCKS = 4;

  /** Beyond enough, no more than this fraction of a group is compressed. */
  private static final int SAMPLE_SHARE = 32;

  private static final int MAX_SAMPLE_BYTES = 128 << 10;

  /**
   * Blocks are read back if a sample could hold them, or if none is over this part of the output.
   */
  private static final int READ_BACK_SHARE = 32;

  /** In a block as short as this, the order of rows does little for the codec. */
  private static final int SHORT_BLOCK_BYTES = 2 << 10;

  /**
   * The factor by which the order of rows moves a ratio, if it moves it at all. Two samples of the
   * same mixed rows can differ by nearly as much through chance alone.
   */
  private static final double STEP = 1.12;

  /** The precision of a ratio that has only windows to go by. */
  private static final double FINE_STEP = 1.05;

  private record Group(int[] partitions, long bytes, long longest) {}

  private final long[] rawBytes;
  private final RecordFormat format;
  private final StockCodec codec;
  private final Sampler sampler;
  private final Function<int[], LoggedBlocks> blocks;

  /**
   * @param rawBytes each block's length before compression
   * @param sampler has seen all that was appended, if it follows appends
   * @param blocks opens the blocks of the given partitions
   */
  SizeEstimate(
      long[] rawBytes,
      RecordFormat format,
      StockCodec codec,
      Sampler sampler,
      Function<int[], LoggedBlocks> blocks) {
    this.rawBytes = rawBytes;
    this.format = format;
    this.codec = codec;
    this.sampler = sampler;
    this.blocks = blocks;
  }

  /** Only an empty block gets the size zero. */
  long[] sizes() throws IOException {
    long overhead = codec.overheadBytes();
    if (overhead == 0) {
      return rawBytes.clone();
    }
    long[] sizes = new long[rawBytes.length];
    long readable =
        sampler.followsAppends()
            ? Math.max(2 * MAX_SAMPLE_BYTES, Arrays.stream(rawBytes).sum() / READ_BACK_SHARE)
            : Long.MAX_VALUE;
    List<Group> groups = groups(rawBytes);
    // Reading a block back replaces the samples that longer blocks need.
    groups.sort(Comparator.comparingLong(Group::longest).reversed());
    for (Group group : groups) {
      double ratio = group.longest() > readable ? asAppended(group) : readBack(group);
      for (int partition : group.partitions()) {
        sizes[partition] = overhead + Math.round(ratio * rawBytes[partition]);
      }
    }
    return sizes;
  }

  private static List<Group> groups(long[] rawBytes) {
    long total = Arrays.stream(rawBytes).sum();
    long large = Math.max(total / LARGE_SHARE, (long) (ABOVE_MEAN * total / rawBytes.length));
    List<Group> groups = new ArrayList<>();
    for (int partition = 0; partition < rawBytes.length; partition++) {
      if (rawBytes[partition] > large) {
        groups.add(new Group(new int[] {partition}, rawBytes[partition], rawBytes[partition]));
      }
    }
    long longest = longestUpTo(large, rawBytes);
    for (int left = SHARED_GROUPS; longest > 0; left--) {
      long tooShort = left == 1 ? 0 : longest / GROUP_SPAN;
      groups.add(between(tooShort, longest, rawBytes));
      longest = longestUpTo(tooShort, rawBytes);
    }
    return groups;
  }

  private static long longestUpTo(long limit, long[] rawBytes) {
    long longest = 0;
    for (long bytes : rawBytes) {
      longest = Math.max(longest, bytes <= limit ? bytes : 0);
    }
    return longest;
  }

  private static Group between(long tooShort, long longest, long[] rawBytes) {
    int[] partitions = new int[rawBytes.length];
    int count = 0;
    long bytes = 0;
    for (int partition = 0; partition < rawBytes.length; partition++) {
      if (tooShort < rawBytes[partition] && rawBytes[partition] <= longest) {
        partitions[count++] = partition;
        bytes += rawBytes[partition];
      }
    }
    return new Group(Arrays.copyOf(partitions, count), bytes, longest);
  }

  private static int sampleBytes(Group group) {
    return (int) Math.min(MAX_SAMPLE_BYTES, Math.max(ENOUGH_BYTES, group.bytes() / SAMPLE_SHARE));
  }

  private double asAppended(Group group) throws IOException {
    Sampler.Tally rows = new Sampler.Tally();
    Sampler.Tally windows = new Sampler.Tally();
    double share = (double) sampleBytes(group) / group.bytes();
    sampler.measureRows(group.partitions(), group.bytes(), share, codec, rows);
    sampler.measureWindows(group.partitions(), share, codec, windows);
    return ratio(rows, windows);
  }

  private double readBack(Group group) throws IOException {
    Sampler.Tally rows = new Sampler.Tally();
    Sampler.Tally windows = new Sampler.Tally();
    boolean orderMatters = group.bytes() / group.partitions().length > SHORT_BLOCK_BYTES;
    int[] chosen = choose(group, rawBytes);
    int[] only = {0};
    LoggedBlocks input = blocks.apply(chosen);
    for (int partition : chosen) {
      sampler.replaceWith(input, format, rawBytes[partition], sampleBytes(group));
      sampler.measureRows(only, rawBytes[partition], 1, codec, rows);
      if (orderMatters || rows.isRough()) {
        sampler.measureWindows(only, 1, codec, windows);
      }
    }
    return ratio(rows, windows);
  }

  /**
   * The ratio of the rows is the same however they arrive, but misses what stock gains where
   * neighbours are alike. The ratio of the windows therefore corrects it, in whole steps. Most rows
   * need no step, and are then far from needing one.
   */
  private static double ratio(Sampler.Tally rows, Sampler.Tally windows) {
    double gap = StrictMath.log(windows.ratio() / rows.ratio());
    if (windows.isEmpty() || (!rows.isEmpty() && Math.abs(gap) < StrictMath.log(STEP))) {
      return rows.ratio();
    }
    double step = rows.isRough() ? FINE_STEP : STEP;
    double steps = gap / StrictMath.log(step);
    return rows.ratio() * StrictMath.pow(step, Math.rint(steps));
  }

  /**
   * The blocks that hold a few evenly spaced bytes of the group. The first byte's place differs
   * from map to map, so that one odd partition does not speak for a whole stage.
   */
  private static int[] choose(Group group, long[] rawBytes) {
    long wanted = (long) ENOUGH_BYTES * group.partitions().length / group.bytes();
    int count = (int) Math.max(1, Math.min(MAX_SAMPLED_BLOCKS, wanted));
    long spacing = (group.bytes() + count - 1) / count;
    long next = new SplittableRandom(group.bytes()).nextLong(spacing);
    int[] chosen = new int[count];
    int found = 0;
    long end = 0;
    for (int partition : group.partitions()) {
      end += rawBytes[partition];
      if (next < end) {
        chosen[found++] = partition;
        next += spacing;
      }
    }
    return Arrays.copyOf(chosen, found);
  }
}
