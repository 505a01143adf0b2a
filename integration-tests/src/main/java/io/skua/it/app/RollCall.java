package io.skua.it.app;

import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Waits until every executor has run a task. An executor registers, and logs its start, seconds
 * before it can take one, and a lone executor fetches from nobody.
 */
public final class RollCall {
  /** The Spark setting that asks for another one after {@link Checkpoint#MAPPED}. */
  public static final String BEFORE_REDUCERS = "spark.test.rollCallBeforeReducers";

  private RollCall() {}

  static void take(JavaSparkContext spark) throws InterruptedException {
    int executors = spark.getConf().getInt("spark.executor.instances", 1);
    Set<String> seen = new HashSet<>();
    while (seen.size() < executors) {
      seen.addAll(
          spark
              .parallelize(Collections.nCopies(executors, 0), executors)
              .map(unused -> SparkEnv.get().executorId())
              .collect());
      Thread.sleep(200);
    }
  }
}
