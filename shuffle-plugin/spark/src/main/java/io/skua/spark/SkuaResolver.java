package io.skua.spark;

import io.skua.spark.cluster.Descriptor;
import io.skua.spark.compat.SparkVersions;
import io.skua.spark.store.OutputStore;
import io.skua.spark.store.StoredBlock;
import io.skua.transport.block.BlockList;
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
      return find(block.shuffleId(), block.mapId(), block.reduceId(), block.reduceId() + 1)
          .orElseGet(() -> super.getBlockData(id, otherExecutorsDirs));
    } else if (id instanceof ShuffleBlockBatchId run) {
      return find(run.shuffleId(), run.mapId(), run.startReduceId(), run.endReduceId())
          .orElseGet(() -> super.getBlockData(id, otherExecutorsDirs));
    }
    return super.getBlockData(id, otherExecutorsDirs);
  }

  /** Empty for an output that is in standard files, if it is anywhere. */
  private Optional<ManagedBuffer> find(int shuffleId, long mapId, int first, int end) {
    OutputStore store = ifStarted.get().map(SkuaExecutor::store).orElse(null);
    try {
      return store != null && store.isPrivate(shuffleId, mapId)
          ? Optional.of(
              new StoredBlock(store, new BlockList(shuffleId, 1).add(mapId, first, end, 0)))
          : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
