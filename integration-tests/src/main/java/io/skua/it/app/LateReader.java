package io.skua.it.app;

import java.io.InputStream;
import java.util.List;
import org.apache.spark.Dependency;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.SystemClock;
import scala.Tuple2;
import scala.collection.Iterator;

/**
 * Reads shuffle blocks by itself, but takes the shuffle only once it has been written, which is too
 * late for Skua to know. A step's result is the number of rows, or "failed".
 */
public final class LateReader {
  public static final int ROWS = 1000;

  private LateReader() {}

  public static void main(String[] args) throws InterruptedException {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      Steps steps = new Steps(spark);
      steps.run("sql", () -> read(Shuffles.ofRows(spark)));
      steps.run("rdd", () -> read(Shuffles.ofPairs(spark)));
      spark.sql("SET spark.shuffle.skua.enabled=false");
      steps.run("sqlWithSkuaOff", () -> read(Shuffles.ofRows(spark)));
      spark.conf().set("spark.shuffle.skua.enabled", true);
      steps.run("withSkuaOnAgain", () -> Shuffles.ofRows(spark).count());
    } finally {
      spark.stop();
    }
  }

  /** Ordinary jobs, which have run by the time that they are returned. */
  private static final class Shuffles {
    static RDD<?> ofRows(SparkSession spark) {
      return run(spark.range(0, ROWS, 1, 4).repartition(2).queryExecution().toRdd());
    }

    static RDD<?> ofPairs(SparkSession spark) {
      return run(
          spark
              .range(0, ROWS, 1, 4)
              .javaRDD()
              .mapToPair(id -> new Tuple2<>(id, id))
              .partitionBy(new HashPartitioner(2))
              .rdd());
    }

    private static RDD<?> run(RDD<?> job) {
      job.count();
      return job;
    }
  }

  private static Object read(RDD<?> job) {
    ShuffleDependency<?, ?, ?> shuffle = shuffleOf(job);
    int id = shuffle.shuffleId();
    Serializer serializer = shuffle.serializer();
    try {
      return job.toJavaRDD()
          .mapPartitionsWithIndex(
              (partition, unread) -> List.of(count(id, partition, serializer)).iterator(), false)
          .reduce(Integer::sum);
    } catch (Exception e) {
      // Scala throws it undeclared.
      return e instanceof SparkException ? "failed" : e;
    }
  }

  private static ShuffleDependency<?, ?, ?> shuffleOf(RDD<?> job) {
    // The type that this method returns differs between Scala 2.12 and 2.13.
    try {
      Object parents = RDD.class.getMethod("dependencies").invoke(job);
      Object first = ((scala.collection.Iterable<?>) parents).iterator().next();
      return first instanceof ShuffleDependency<?, ?, ?> shuffle
          ? shuffle
          : shuffleOf(((Dependency<?>) first).rdd());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Spark's RDD has no dependencies()", e);
    }
  }

  private static int count(int shuffleId, int partition, Serializer serializer) {
    SparkEnv env = SparkEnv.get();
    TaskContext task = TaskContext.get();
    Iterator<Tuple2<BlockId, InputStream>> blocks =
        new ShuffleBlockFetcherIterator(
            task,
            env.blockManager().blockStoreClient(),
            env.blockManager(),
            env.mapOutputTracker(),
            env.mapOutputTracker().getMapSizesByExecutorId(shuffleId, partition),
            env.serializerManager()::wrapStream,
            Integer.MAX_VALUE,
            Integer.MAX_VALUE,
            Integer.MAX_VALUE,
            Integer.MAX_VALUE,
            1,
            true,
            false,
            true,
            "ADLER32",
            task.taskMetrics().createTempShuffleReadMetrics(),
            false,
            new SystemClock());
    int rows = 0;
    while (blocks.hasNext()) {
      Iterator<?> records =
          serializer.newInstance().deserializeStream(blocks.next()._2()).asKeyValueIterator();
      for (; records.hasNext(); records.next()) {
        rows++;
      }
    }
    return rows;
  }
}
