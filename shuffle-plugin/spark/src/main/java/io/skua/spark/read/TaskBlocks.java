package io.skua.spark.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.skua.spark.durable.Relocations;
import io.skua.spark.frame.FrameReader;
import io.skua.spark.frame.FramedHandle;
import io.skua.spark.frame.SkuaHandle;
import io.skua.spark.frame.SparkFormatHandle;
import io.skua.spark.monitor.Metric;
import io.skua.spark.monitor.Tally;
import io.skua.spark.store.GpuReadAhead;
import io.skua.spark.store.OutputStore;
import io.skua.transport.block.BlockList;
import io.skua.transport.block.LocalBlocks;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Fetch;
import io.skua.transport.fetch.Rung;
import io.skua.transport.fetch.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.unsafe.Platform;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All of a reduce task's blocks as one fetch, in Spark's terms: its rungs, metrics and failures.
 * Methods are synchronized because a task can end, and close this, while a thread of its own is
 * still reading.
 */
final class TaskBlocks implements FrameReader.Source {
  private static final Logger LOG = LoggerFactory.getLogger(TaskBlocks.class);

  private final SkuaReader.Shared shared;
  private final SkuaHandle<?, ?, ?> handle;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;
  private final IdentityHashMap<BlockList, BlockPlan> plans = new IdentityHashMap<>();
  private final Fetch fetch;
  private final Map<Metric, Long> fetched = new EnumMap<>(Metric.class);
  private final boolean skuaIsOff;
  private boolean local;
  private boolean lastRungFailed;
  private boolean closed;

  /** Fetching starts at once. Blocks that are not frames need the transport's checksum. */
  TaskBlocks(
      SkuaReader.Shared shared,
      List<BlockPlan> wanted,
      SkuaHandle<?, ?, ?> handle,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.shared = shared;
    this.handle = handle;
    skuaIsOff = SparkFormatHandle.routeOf(handle) == SparkFormatHandle.Route.STOCK;
    boolean needsChecksum = !(handle instanceof FramedHandle);
    this.context = context;
    this.metrics = metrics;
    List<Source> sources = new ArrayList<>();
    for (BlockPlan plan : wanted) {
      plans.put(plan.blocks(), plan);
      sources.add(sourceOf(plan));
    }
    // Otherwise every task would call on the same executor first.
    Collections.shuffle(sources);
    fetch = shared.peers().client().fetch(sources, needsChecksum, this::checkStillWanted);
  }

  private Source sourceOf(BlockPlan plan) {
    BlockManagerId owner = plan.owner();
    Rung durable =
        shared
            .storage()
            .map(
                storage ->
                    new Rung(
                        TransferPath.DURABLE,
                        blocks -> storage.blocks(blocks, this::checkStillWanted)))
            .orElse(null);
    if (isLocal(plan)) {
      return new Source(
          plan.blocks(), null, new Rung(TransferPath.LOCAL, this::ownBlocks, durable));
    }
    // Where storage has the blocks too, Spark's client is not left to retry a peer that has gone.
    Rung stock =
        new Rung(
            TransferPath.STOCK,
            blocks ->
                new StockBlocks(
                    shared.env(),
                    owner,
                    blocks,
                    durable == null ? completedFuture(true) : shared.peers().answers(owner),
                    this::checkStillWanted),
            durable);
    if (Relocations.isStorage(owner)) {
      return new Source(plan.blocks(), null, durable == null ? stock : durable);
    }
    return new Source(plan.blocks(), skuaIsOff ? null : shared.peers().peer(owner), stock);
  }

  private LocalBlocks ownBlocks(BlockList blocks) {
    OutputStore store = shared.store();
    return new LocalBlocks(store.isOnGpu() ? new GpuReadAhead(store) : store, blocks);
  }

  private boolean isLocal(BlockPlan plan) {
    return plan.owner().executorId().equals(shared.env().executorId());
  }

  private void checkStillWanted() {
    context.killTaskIfInterrupted();
    if (context.isCompleted()) {
      throw new TaskKilledException("the task has ended");
    }
  }

  private Fetch open() {
    if (closed) {
      throw new TaskKilledException("the task has ended");
    }
    return fetch;
  }

  @Override
  public synchronized boolean nextBlock() throws IOException {
    try {
      if (!open().nextBlock()) {
        return false;
      }
    } catch (IOException e) {
      lastRungFailed = true;
      throw e;
    }
    long length = fetch.remaining();
    if (length <= 0) {
      throw new IOException("The block is empty, though its map task wrote to it");
    }
    local = isLocal(plan());
    if (local) {
      metrics.incLocalBlocksFetched(1);
      metrics.incLocalBytesRead(length);
    } else {
      metrics.incRemoteBlocksFetched(1);
      metrics.incRemoteBytesRead(length);
    }
    return true;
  }

  @Override
  public synchronized void read(byte[] target, int offset, int length) throws IOException {
    try {
      open().read(target, offset, length);
    } catch (IOException e) {
      lastRungFailed = true;
      throw e;
    }
    fetched.merge(Metric.fetchedBy(fetch.path()), (long) length, Long::sum);
    // Only bytes that have arrived are held to a required path: lost ones are a fetch failure.
    if (!local && !skuaIsOff) {
      shared.peers().checkPath(plan().owner(), fetch.path());
    }
  }

  @Override
  public synchronized void refetch(long remaining, String reason) {
    if (!open().refetch(remaining)) {
      LOG.warn(
          "Skua fetches a block of shuffle {}, map task {}, from executor {} again. Reason: {}.",
          list().group(),
          list().item(index()),
          plan().owner().executorId(),
          reason);
    }
  }

  private BlockPlan plan() {
    return requireNonNull(plans.get(fetch.list()));
  }

  @Override
  public synchronized BlockList list() {
    return open().list();
  }

  @Override
  public synchronized int index() {
    return open().index();
  }

  @Override
  public synchronized long remaining() {
    return fetch.remaining();
  }

  /**
   * Tells Spark that the current block is lost, so that its map task runs again. It always throws;
   * the result is only there for the caller to throw in turn.
   */
  synchronized RuntimeException fetchFailed(IOException cause) {
    // An interrupt is this task's own affair, and no reason to give up another executor's outputs.
    context.killTaskIfInterrupted();
    if (Thread.currentThread().isInterrupted() || !fetch.isAtBlock()) {
      throw new UncheckedIOException(cause);
    }
    BlockList blocks = list();
    Platform.throwException(
        new FetchFailedException(
            lastRungFailed && shared.storage().isPresent() ? Relocations.STORAGE : plan().owner(),
            (int) blocks.group(),
            blocks.item(index()),
            plan().mapIndexes()[index()],
            blocks.firstPart(index()),
            String.valueOf(cause.getMessage()),
            cause));
    return new IllegalStateException(cause);
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      fetch.close();
      metrics.incFetchWaitTime(NANOSECONDS.toMillis(fetch.waitedNanos()));
      Tally.send(handle, context, fetched);
    }
  }
}
