package io.skua.spark.read;

import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Closes a reader that its task left unfinished. A task keeps its listeners to its end, and may
 * read thousands of partitions, so this lets go of a reader that has finished.
 */
final class Cleanup implements TaskCompletionListener {
  private volatile Runnable action;

  Cleanup(Runnable action) {
    this.action = action;
  }

  void replace(Runnable action) {
    this.action = action;
  }

  void cancel() {
    action = () -> {};
  }

  @Override
  public void onTaskCompletion(TaskContext ended) {
    action.run();
  }
}
