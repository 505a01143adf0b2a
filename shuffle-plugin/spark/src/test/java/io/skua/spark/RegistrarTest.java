package io.skua.spark;

import static io.skua.spark.LocalSpark.counter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.skua.spark.frame.FramedHandle;
import io.skua.spark.frame.SparkFormatHandle;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ShuffledRowRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Which shuffles Skua takes. Only {@link Library} names a dependency's type. */
class RegistrarTest {
  private static final String ENABLED = "spark.shuffle.skua.enabled";

  /** Code that takes shuffles for itself. */
  private static final class Library {
    static ShuffleHandle take(Supplier<RDD<?>> maker) {
      return ((ShuffledRowRDD) maker.get()).dependency().shuffleHandle();
    }

    static ShuffleHandle takeParentOf(RDD<?> rdd) {
      return ((ShuffleDependency<?, ?, ?>) rdd.dependencies().head()).shuffleHandle();
    }

    static void run(Runnable query) {
      query.run();
    }
  }

  private static SparkSession start(String... settings) {
    return SparkSession.builder().config(LocalSpark.conf(settings)).getOrCreate();
  }

  private static Dataset<Long> shuffled(SparkSession spark) {
    return spark.range(0, 100, 1, 2).repartition(3);
  }

  @Nested
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class WithSkuaOn {
    private SparkSession application;

    @BeforeAll
    void startSpark() {
      // To log a lineage, the context itself asks for a job's shuffles.
      application =
          start(
              "spark.logLineage=true",
              "spark.shuffle.skua.memory=16m",
              "spark.sql.shuffle.partitions=2");
      shuffled(application).collectAsList();
    }

    @AfterAll
    void stopSpark() {
      application.close();
    }

    private SparkSession session(boolean adaptive) {
      SparkSession session = application.newSession();
      SparkSession.setActiveSession(session);
      session.conf().set("spark.sql.adaptive.enabled", adaptive);
      return session;
    }

    private boolean isFramed(Runnable query) {
      long before = counter("bytesWritten.arena");
      query.run();
      return counter("bytesWritten.arena") > before;
    }

    private boolean takesAQueryOf(SparkSession session) {
      long before = counter("bytesFetched.local");
      boolean framed = isFramed(() -> assertThat(shuffled(session).collectAsList()).hasSize(100));
      assertThat(counter("bytesFetched.local") > before).as("read by Skua").isEqualTo(framed);
      return framed;
    }

    @Test
    void codeThatTakesAnExchangeGetsSparksFormatForThatOneAlone() {
      SparkPlan plan =
          shuffled(session(false))
              .groupBy("id")
              .count()
              .repartition(5)
              .queryExecution()
              .executedPlan();

      // The lambda is of another class than the library, as a helper of the library's would be.
      assertThat(Library.take(() -> plan.execute())).isInstanceOf(SparkFormatHandle.class);

      assertThat(isFramed(() -> assertThat(plan.executeCollect()).hasSize(100))).isTrue();
    }

    @Test
    void codeThatTakesTheShuffleOfAnRddGetsSparksFormat() {
      JavaPairRDD<Integer, String> pairs = Jobs.pairs(application);
      JavaPairRDD<Integer, String> taken = pairs.partitionBy(new HashPartitioner(2));
      assertThat(Library.takeParentOf(taken.rdd())).isInstanceOf(SparkFormatHandle.class);
      assertThat(
              Library.takeParentOf(pairs.cogroup(pairs).rdd().firstParent(null).firstParent(null)))
          .isInstanceOf(SparkFormatHandle.class);

      long read = counter("bytesFetched.local");
      assertThat(isFramed(() -> assertThat(taken.count()).isEqualTo(10_000))).isFalse();
      assertThat(counter("bytesFetched.local")).isGreaterThan(read);
    }

    @Test
    void jobsThatOnlyRunBeneathSuchCodeStayOnSkua() {
      for (boolean adaptive : List.of(true, false)) {
        Dataset<Long> query = shuffled(session(adaptive));
        assertThat(isFramed(() -> Library.run(query::collectAsList))).isTrue();
        assertThat(isFramed(() -> Library.run(query.limit(5).toDF()::count))).isTrue();
      }
      JavaPairRDD<Integer, String> job =
          Jobs.pairs(application).partitionBy(new HashPartitioner(2));
      Library.run(job::count);
      assertThat(Library.takeParentOf(job.rdd())).isInstanceOf(FramedHandle.class);
    }

    @Test
    void aSessionTurnsSkuaOffForItsOwnQueriesThatFollow() {
      for (boolean adaptive : List.of(true, false)) {
        SparkSession other = session(adaptive);
        SparkSession session = session(adaptive);
        Dataset<Long> earlier = shuffled(session);
        List<Long> rows = earlier.collectAsList();

        session.sql("SET " + ENABLED + " = False");
        assertThat(takesAQueryOf(session)).isFalse();
        assertThat(takesAQueryOf(other)).isTrue();
        assertThat(earlier.collectAsList()).isEqualTo(rows);
        Dataset<Long> meanwhile = shuffled(session);
        meanwhile.collectAsList();

        session.conf().set(ENABLED, true);
        assertThat(takesAQueryOf(session)).isTrue();
        assertThat(meanwhile.collectAsList()).hasSameElementsAs(rows);
      }
    }

    @Test
    void aBadValueInASessionFailsItsNextQuery() {
      SparkSession session = session(true);
      session.conf().set(ENABLED, "off");
      assertThatThrownBy(() -> shuffled(session).collectAsList())
          .hasStackTraceContaining("Invalid value \"off\" for " + ENABLED);
    }

    @Test
    void anyOtherChangeInASessionDrawsOneWarning() {
      SparkSession session = session(true);
      try (Log log = new Log()) {
        assertThat(takesAQueryOf(session)).isTrue();
        assertThat(log.lines()).isEmpty();

        session.conf().set("spark.shuffle.skua.enable", "false");
        session.conf().set("spark.shuffle.skua.memory", "0");
        assertThat(takesAQueryOf(session)).isTrue();
        assertThat(takesAQueryOf(session)).isTrue();

        assertThat(log.lines())
            .satisfiesExactly(
                line -> assertThat(line).endsWith("Did you mean " + ENABLED + "?"),
                line -> assertThat(line).contains("memory=0 was set in a running session"));
      }
    }
  }

  @Nested
  class WithSkuaOff {
    @Test
    void noOtherSettingMattersAndNoSessionTurnsItOn() {
      try (Log log = new Log();
          SparkSession spark =
              start(
                  ENABLED + "=false",
                  "spark.shuffle.skua.require=rdma",
                  "spark.shuffle.skua.offHeapFraction=0.2",
                  "spark.shuffle.skua.memory=lots")) {
        spark.conf().set(ENABLED, true);

        assertThat(shuffled(spark).collectAsList()).hasSize(100);
        assertThat(Jobs.pairs(spark).groupByKey(2).count()).isEqualTo(1001);

        assertThat(SparkEnv.get().metricsSystem().getSourcesByName("skua").isEmpty()).isTrue();
        assertThat(log.lines())
            .satisfiesExactly(
                line -> assertThat(line).endsWith("stock Spark. Reason: " + ENABLED + "=false."),
                line -> assertThat(line).contains("a session cannot turn Skua on"));
      }
    }
  }
}
