package io.skua.cli.driver;

import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Spark's own task metrics, added up over a job. */
public record TaskTotals(
    long count,
    long failed,
    long cpuMillis,
    long gcMillis,
    long fetchWaitMillis,
    long shuffleBytesWritten,
    long shuffleRemoteBytesRead,
    long diskBytesSpilled) {
  public static final TaskTotals NONE = new TaskTotals(0, 0, 0, 0, 0, 0, 0, 0);

  TaskTotals plus(SparkListenerTaskEnd task) {
    // A task that was lost with its executor has no metrics.
    TaskMetrics metrics = task.taskMetrics() == null ? TaskMetrics.empty() : task.taskMetrics();
    return new TaskTotals(
        count + 1,
        failed + (task.taskInfo().failed() ? 1 : 0),
        cpuMillis + Math.round(metrics.executorCpuTime() / 1e6),
        gcMillis + metrics.jvmGCTime(),
        fetchWaitMillis + metrics.shuffleReadMetrics().fetchWaitTime(),
        shuffleBytesWritten + metrics.shuffleWriteMetrics().bytesWritten(),
        shuffleRemoteBytesRead + metrics.shuffleReadMetrics().remoteBytesRead(),
        diskBytesSpilled + metrics.diskBytesSpilled());
  }
}
