package io.skua.it.app;

import com.codahale.metrics.Counter;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.metrics.source.Source;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;
import scala.collection.Iterator;

/**
 * Runs the steps of an application, and prints for each {@code STEP name result bytes}: what it
 * returned, and how much Skua's writer wrote meanwhile.
 */
final class Steps {
  private final JavaSparkContext spark;
  private long written;

  Steps(SparkSession session) throws InterruptedException {
    spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    RollCall.take(spark);
  }

  void run(String name, Supplier<?> step) {
    Object result = step.get();
    long before = written;
    written = writtenByAll();
    System.out.printf("%nSTEP %s %s %d%n", name, result, written - before);
  }

  private long writtenByAll() {
    int executors = spark.getConf().getInt("spark.executor.instances", 1);
    Map<String, Long> byExecutor = new HashMap<>();
    while (byExecutor.size() < executors) {
      byExecutor.putAll(
          spark
              .parallelize(Collections.nCopies(executors, 0), executors)
              .mapToPair(unused -> new Tuple2<>(SparkEnv.get().executorId(), writtenHere()))
              .collectAsMap());
    }
    return byExecutor.values().stream().mapToLong(Long::longValue).sum();
  }

  private static long writtenHere() throws ReflectiveOperationException {
    // The type that this method returns differs between Scala 2.12 and 2.13.
    Object metrics = SparkEnv.get().metricsSystem();
    Object sources =
        metrics.getClass().getMethod("getSourcesByName", String.class).invoke(metrics, "skua");
    Iterator<?> skua = ((scala.collection.Iterable<?>) sources).iterator();
    if (!skua.hasNext()) {
      return 0;
    }
    Map<String, Counter> counters = ((Source) skua.next()).metricRegistry().getCounters();
    return counters.entrySet().stream()
        .filter(counter -> counter.getKey().startsWith("bytesWritten."))
        .mapToLong(counter -> counter.getValue().getCount())
        .sum();
  }
}
