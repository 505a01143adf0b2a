package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Build;
import io.skua.it.harness.Command;
import io.skua.it.harness.CondaForge;
import io.skua.it.harness.Maven;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Sandbox;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rows of the docs' table of libraries. Each gives stock's rows, in as many files. */
@Tag("slow")
class EcosystemTest {
  private static final String VERSION = "4.1.2";
  private static final String COMET = "org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0";

  private interface SetUp {
    void apply(Submission submission) throws Exception;
  }

  private record Result(long rows, String digest, int files) {}

  private static MatchResult line(Outcome outcome, String job) {
    return Pattern.compile("RESULT " + job + " (\\d+) (\\w+) (\\d+) (\\d+)")
        .matcher(outcome.driverLog())
        .results()
        .findFirst()
        .orElseThrow();
  }

  private static Result result(Outcome outcome, String job) {
    MatchResult line = line(outcome, job);
    return new Result(
        Long.parseLong(line.group(1)), line.group(2), Integer.parseInt(line.group(3)));
  }

  private static Outcome run(Submission submission, SetUp setUp, String... jobs) throws Exception {
    submission
        .env("PYSPARK_PYTHON", CondaForge.pythonWithSpark(VERSION).resolve("bin/python"))
        .conf("spark.sql.shuffle.partitions", 6)
        // The number of partitions would otherwise depend on which executors are up.
        .conf("spark.default.parallelism", 2)
        .conf("spark.scheduler.minRegisteredResourcesRatio", 1)
        .withoutClassArchive();
    setUp.apply(submission);
    List<String> program = new ArrayList<>(List.of(jobs));
    program.add(0, Build.file("integration-tests/src/main/python/ecosystem.py").toString());
    return submission.runProgram(program.toArray(String[]::new));
  }

  private static Outcome assertSameAsStock(String name, SetUp setUp, String... jobs)
      throws Exception {
    Spark spark = Spark.withPython(VERSION);
    Outcome stock = run(Submission.stock(name + "-stock", spark), setUp, jobs);
    Outcome skua = run(Submission.skua(name, spark), setUp, jobs);
    for (String job : jobs) {
      assertThat(result(skua, job)).as(job).isEqualTo(result(stock, job));
      assertThat(result(skua, job).rows()).as(job).isGreaterThan(100);
      assertThat(result(skua, job).files()).as(job).isPositive();
    }
    assertThat(skua.remotePaths()).containsExactly("shm");
    assertThat(skua.total("skua.bytesWritten.file")).isPositive();
    return skua;
  }

  private static void add(Submission submission, String... artifacts) throws Exception {
    for (String artifact : artifacts) {
      submission.withClassPath(Maven.jar(artifact));
    }
  }

  @Test
  void tablesStreamsAndLibraries() throws Exception {
    // Connect's port is fixed.
    Sandbox.assumeAvailable();
    String[] jobs = {"delta", "iceberg", "streaming", "mllib", "graphframes", "pandas", "connect"};
    SetUp libraries =
        submission -> {
          add(
              submission,
              "io.delta:delta-spark_4.1_2.13:4.4.1",
              "io.delta:delta-storage:4.4.1",
              "io.delta:delta-kernel-api:4.4.1",
              "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
              "io.graphframes:graphframes-spark4_2.13:0.12.3",
              "io.graphframes:graphframes-graphx-spark4_2.13:0.12.3");
          submission
              .conf("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
              .conf(
                  "spark.sql.catalog.spark_catalog",
                  "org.apache.spark.sql.delta.catalog.DeltaCatalog")
              .conf("spark.databricks.delta.snapshotPartitions", 1)
              .conf("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
              .conf("spark.connect.grpc.binding.address", "127.0.0.1");
        };

    Outcome skua = assertSameAsStock("libraries", libraries, jobs);

    for (String job : jobs) {
      assertThat(Long.parseLong(line(skua, job).group(4)))
          .as("Skua's bytes in " + job)
          .isGreaterThan(10_000);
    }
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void cometRunsOnlyWithItsShuffleOffAndTheDriverSaysSo(boolean itsShuffle) throws Exception {
    SetUp comet =
        submission -> {
          add(submission, COMET);
          submission
              .conf("spark.plugins", "org.apache.spark.CometPlugin")
              .conf("spark.memory.offHeap.enabled", true)
              .conf("spark.memory.offHeap.size", "512m");
          if (!itsShuffle) {
            submission.conf("spark.comet.shuffle.enabled", false);
          }
        };

    String log = assertSameAsStock("comet-" + itsShuffle, comet, "query").driverLog();

    assertThat(log.contains("Comet turns itself off")).isEqualTo(itsShuffle);
    assertThat(log.contains("CometHashAggregate")).isEqualTo(!itsShuffle);
  }

  /** Such a script's driver shows only warnings. */
  @Test
  void theSummaryReachesAScriptThatPlainPythonRuns() throws Exception {
    String script =
        """
        import sys
        from pyspark.sql import SparkSession
        spark = (SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
            .config("spark.jars", sys.argv[1])
            .config("spark.shuffle.manager", "io.skua.spark.SkuaShuffleManager").getOrCreate())
        spark.range(1000).repartition(3).collect()
        """;
    Path python = CondaForge.pythonWithSpark(VERSION).resolve("bin/python");

    String output =
        Command.output(
            Duration.ofMinutes(3),
            List.of(
                "env",
                "-u",
                "SPARK_HOME",
                "SPARK_LOCAL_IP=127.0.0.1",
                "sh",
                "-c",
                "\"$@\" 2>&1 | cat",
                "sh",
                python.toString(),
                "-c",
                script,
                Build.pluginJar().toString()));

    assertThat(output)
        .containsPattern("Skua's summary: fetched \\S+ \\w+ by local")
        .doesNotContain(" INFO ");
  }
}
