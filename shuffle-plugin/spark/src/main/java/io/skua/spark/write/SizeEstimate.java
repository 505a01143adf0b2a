package io.skua.spark.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.SplittableRandom;

/**
 * What stock Spark would have written for each block of one map output. Spark turns these sizes
 * into partitions and files, and a query that is run twice must get the same ones, so they follow
 * from the records alone: from each block's exact length before compression, and from how well a
 * few of the blocks compress.
 *
 * <p>Blocks of like length form a group, which has one ratio. A hot key's block, or a nearly empty
 * one, compresses unlike the others and so says nothing about them.
 */
final class SizeEstimate {
  /** A block with over a fifth of the output is a group by itself. */
  private static final int LARGE_SHARE = 5;

  /** Each other group has blocks down to a quarter of its longest, and the last has the rest. */
  private static final int GROUP_SPAN = 4;

  private static final int SHARED_GROUPS = 3;

  /** A group's sample is one block, or up to four where it takes more to make this many bytes. */
  private static final int ENOUGH_BYTES = 32 << 10;

  private static final int MAX_SAMPLED_BLOCKS = 4;

  /** Beyond enough, no more than this fraction of a group is compressed. */
  private static final int SAMPLE_SHARE = 32;

  /** In a block as short as this, the order of rows does little for the codec. */
  private static final int SHORT_BLOCK_BYTES = 2 << 10;

  /** The factor by which the order of rows moves a ratio, if it moves it at all. */
  private static final double STEP = 1.25;

  private record Group(int[] partitions, long bytes) {}

  private SizeEstimate() {}

  /** Takes each block's length before compression. Only an empty block gets the size zero. */
  static long[] of(long[] rawBytes, StockCodec codec, Sampler sampler) throws IOException {
    long overhead = codec.overheadBytes();
    if (overhead == 0) {
      return rawBytes.clone();
    }
    long[] sizes = new long[rawBytes.length];
    for (Group group : groups(rawBytes)) {
      double ratio = ratio(group, rawBytes, sampler);
      for (int partition : group.partitions()) {
        sizes[partition] = overhead + Math.round(ratio * rawBytes[partition]);
      }
    }
    return sizes;
  }

  private static List<Group> groups(long[] rawBytes) {
    long large = Arrays.stream(rawBytes).sum() / LARGE_SHARE;
    List<Group> groups = new ArrayList<>();
    for (int partition = 0; partition < rawBytes.length; partition++) {
      if (rawBytes[partition] > large) {
        groups.add(new Group(new int[] {partition}, rawBytes[partition]));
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
    return new Group(Arrays.copyOf(partitions, count), bytes);
  }

  /**
   * The ratio of the rows in the order of their hashes is the same however they arrive, but misses
   * what stock gains where neighbours are alike. The ratio in the order of arrival therefore
   * corrects it, in whole steps. Most rows need no step, and are then far from needing one.
   */
  private static double ratio(Group group, long[] rawBytes, Sampler sampler) throws IOException {
    int[] chosen = choose(group, rawBytes);
    int limit =
        (int) Math.min(Sampler.MAX_BYTES, Math.max(ENOUGH_BYTES, group.bytes() / SAMPLE_SHARE));
    OptionalDouble inAnyOrder = sampler.inHashOrder(chosen, limit);
    if (inAnyOrder.isPresent() && group.bytes() / group.partitions().length <= SHORT_BLOCK_BYTES) {
      return inAnyOrder.getAsDouble();
    }
    double base = inAnyOrder.orElse(1);
    double steps = StrictMath.log(sampler.asArrived(chosen, limit) / base) / StrictMath.log(STEP);
    return base * StrictMath.pow(STEP, Math.rint(steps));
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
