package io.skua.spark.read;

import io.skua.spark.config.SparkSettings;
import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.util.JavaUtils;

/**
 * Rung 3: one executor's blocks, by Spark's own client. Spark's iterator cannot be used for this,
 * since it would open that executor's files, which the arena never wrote, if it is on this host.
 */
final class StockBlocks implements BlockStream {
  /** Spark's own default for one request: a fifth of {@code spark.reducer.maxSizeInFlight}. */
  private static final long REQUEST_BYTES = (48 << 20) / 5;

  private static final int MAX_REQUEST_BLOCKS = 4096;
  private static final int REQUESTS_IN_FLIGHT = 3;

  private final SparkEnv env;
  private final BlockPlan plan;
  private final Runnable whileWaiting;
  private final Queue<StockRequest> requests = new ArrayDeque<>();
  private int requested;
  private int index = -1;
  private InputStream current = InputStream.nullInputStream();
  private long remaining;
  private long waitedNanos;

  StockBlocks(SparkEnv env, BlockPlan plan, Runnable whileWaiting) {
    this.env = env;
    this.plan = plan;
    this.whileWaiting = whileWaiting;
  }

  @Override
  public boolean nextBlock() throws IOException {
    current.close();
    if (index + 1 == list().size()) {
      return false;
    }
    index++;
    if (!requests.isEmpty() && !requests.element().hasNext()) {
      requests.remove().close();
    }
    long start = System.nanoTime();
    while (requests.size() < REQUESTS_IN_FLIGHT && requested < list().size()) {
      requests.add(request());
    }
    ManagedBuffer block = requests.element().next(whileWaiting);
    waitedNanos += System.nanoTime() - start;
    remaining = block.size();
    current = block.createInputStream();
    return true;
  }

  private StockRequest request() {
    int limit =
        Math.min(
            MAX_REQUEST_BLOCKS,
            SparkSettings.number(env.conf(), "spark.reducer.maxBlocksInFlightPerAddress"));
    int from = requested;
    long bytes = list().estimatedBytes(requested++);
    while (requested < list().size()
        && requested - from < limit
        && bytes + list().estimatedBytes(requested) <= REQUEST_BYTES) {
      bytes += list().estimatedBytes(requested++);
    }
    return StockRequest.send(
        env, plan.owner(), list().range(from, requested), bytes > REQUEST_BYTES);
  }

  @Override
  public BlockList list() {
    return plan.blocks();
  }

  @Override
  public int index() {
    return index;
  }

  @Override
  public long remaining() {
    return remaining;
  }

  @Override
  public void read(byte[] target, int offset, int length) throws IOException {
    if (current.readNBytes(target, offset, length) < length) {
      throw new EOFException("The block is shorter than its stated size");
    }
    remaining -= length;
  }

  @Override
  public long waitedNanos() {
    return waitedNanos;
  }

  @Override
  public void close() {
    JavaUtils.closeQuietly(current);
    requests.forEach(StockRequest::close);
    requests.clear();
  }
}
