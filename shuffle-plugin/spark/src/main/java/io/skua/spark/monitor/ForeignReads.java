package io.skua.spark.monitor;

import io.skua.spark.config.SkuaConf;
import io.skua.spark.frame.Frame;
import java.util.BitSet;
import java.util.regex.Pattern;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.FetchFailed;
import org.apache.spark.TaskEndReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Explains the failure of a task that decoded frames as Spark's format. It watches from the driver,
 * because such a reader may get its blocks from files or the shuffle service, and meet no code of
 * Skua's.
 */
public final class ForeignReads extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(ForeignReads.class);

  /** Releases of Spark differ in what they throw for it. */
  private static final Pattern NEGATIVE_LENGTH =
      Pattern.compile("IndexOutOfBoundsException|IllegalArgumentException");

  private final BitSet framedShuffles = new BitSet();
  private final BitSet explainedStages = new BitSet();

  public synchronized void addFramed(int shuffleId) {
    framedShuffles.set(shuffleId);
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd task) {
    if (!explainedStages.get(task.stageId()) && metFrames(task.reason())) {
      explainedStages.set(task.stageId());
      LOG.error(
          "A task of stage {} failed as code does that fetches shuffle blocks by itself and decodes"
              + " them as Spark's format, where Skua has written its own. Set {}enabled=false for"
              + " the application. Setting it in the session is enough only for a shuffle of a SQL"
              + " query, and not for one of the RDD API.",
          task.stageId(),
          SkuaConf.PREFIX);
    }
  }

  private boolean metFrames(TaskEndReason reason) {
    if (reason instanceof FetchFailed fetch) {
      // Skua's reader never uses Spark's fetcher.
      return framedShuffles.get(fetch.shuffleId())
          && fetch.message().contains("ShuffleBlockFetcherIterator");
    }
    return reason instanceof ExceptionFailure failure
        && !framedShuffles.isEmpty()
        && isRefusalOfMagic(failure.toErrorString());
  }

  /** Without a codec, or with spark.shuffle.detectCorrupt off, the error names no shuffle. */
  private static boolean isRefusalOfMagic(String trace) {
    return trace.contains("invalid stream header: %08X".formatted(Frame.MAGIC))
        || trace.contains("unregistered class ID: " + Frame.MAGIC_AS_KRYO_CLASS)
        || (trace.contains("UnsafeRowSerializerInstance")
            && trace.contains("readFully")
            && NEGATIVE_LENGTH.matcher(trace).find())
        || (trace.contains("BufferReleasingInputStream") && trace.contains("IOException"));
  }
}
