package io.skua.spark.read;

import java.io.IOException;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import scala.Product2;
import scala.collection.AbstractIterator;

/**
 * A reduce task's records, with what Spark expects around them: kills, metrics and fetch failures.
 */
abstract class Records extends AbstractIterator<Product2<Object, Object>> implements AutoCloseable {
  private final TaskBlocks input;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;
  private long unreported;
  private boolean ended;
  private Runnable atEnd = () -> {};

  Records(TaskBlocks input, TaskContext context, ShuffleReadMetricsReporter metrics) {
    this.input = input;
    this.context = context;
    this.metrics = metrics;
  }

  /** Sets what happens once the last record has been read, and this has closed itself. */
  final void atEnd(Runnable action) {
    atEnd = action;
  }

  /** Whether a record is at hand, with no need to {@link #refill}. */
  abstract boolean isReady();

  /** Moves to the next frame or stream, and returns false if there is none. */
  abstract boolean refill() throws IOException;

  abstract Product2<Object, Object> take() throws IOException;

  @Override
  public final boolean hasNext() {
    context.killTaskIfInterrupted();
    return isReady() || findNext();
  }

  private boolean findNext() {
    try {
      while (!ended && refill()) {
        report();
        if (isReady()) {
          return true;
        }
      }
    } catch (IOException e) {
      throw input.fetchFailed(e);
    }
    if (!ended) {
      ended = true;
      close();
      atEnd.run();
    }
    return false;
  }

  @Override
  public final Product2<Object, Object> next() {
    if (!isReady() && !findNext()) {
      throw new NoSuchElementException("The shuffle has no more records");
    }
    unreported++;
    try {
      return take();
    } catch (IOException e) {
      throw input.fetchFailed(e);
    }
  }

  private void report() {
    metrics.incRecordsRead(unreported);
    unreported = 0;
  }

  /** May be called again. */
  @Override
  public final void close() {
    input.close();
    report();
    context.taskMetrics().mergeShuffleReadMetrics();
  }
}
