package io.skua.spark;

import io.skua.spark.cluster.Descriptor;
import io.skua.spark.compat.SparkVersions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Option;

/**
 * Answers Spark's own block server: with the descriptor, and with outputs that are not yet in
 * standard files.
 */
final class SkuaResolver extends IndexShuffleBlockResolver {
  @SuppressWarnings("NullAway.Init")
  private Supplier<SkuaExecutor> executor;

  @SuppressWarnings("NullAway.Init")
  private Supplier<Optional<SkuaExecutor>> ifStarted;

  /** Java requires it, but it never runs: see {@link SparkVersions#resolver}. */
  @SuppressWarnings("UnusedMethod")
  private SkuaResolver() {
    super(null, null, null);
  }

  static SkuaResolver create(
      SparkConf conf,
      IndexShuffleBlockResolver stock,
      Supplier<SkuaExecutor> executor,
      Supplier<Optional<SkuaExecutor>> ifStarted) {
    SkuaResolver resolver = SparkVersions.resolver(SkuaResolver.class, conf, stock);
    resolver.executor = executor;
    resolver.ifStarted = ifStarted;
    return resolver;
  }

  @Override
  public ManagedBuffer getBlockData(BlockId id, Option<String[]> otherExecutorsDirs) {
    if (id instanceof ShuffleBlockId block) {
      if (block.shuffleId() == Descriptor.SHUFFLE_ID) {
        return new NioManagedBuffer(executor.get().descriptor().encode());
      }
      moveToFiles(block.shuffleId(), block.mapId());
    } else if (id instanceof ShuffleBlockBatchId blocks) {
      moveToFiles(blocks.shuffleId(), blocks.mapId());
    }
    return super.getBlockData(id, otherExecutorsDirs);
  }

  /** Spark's server can then send blocks of any size, with no copy of them on the heap. */
  private void moveToFiles(int shuffleId, long mapId) {
    Optional<SkuaExecutor> started = ifStarted.get();
    try {
      if (started.isPresent()) {
        started.get().store().moveToFiles(shuffleId, mapId);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
