package io.skua.it;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.app.PlannedJobs;
import io.skua.it.harness.Maven;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spark makes the partitions and files that it would on stock, however Skua stores the rows. */
@Tag("slow")
class PlanningTest {
  private static final int PORT = 17_000;

  private static Map<String, Long> results(Outcome outcome) {
    return Pattern.compile(PlannedJobs.RESULT + "(\\w+): (\\d+)")
        .matcher(outcome.driverLog())
        .results()
        .collect(toMap(match -> match.group(1), match -> Long.valueOf(match.group(2))));
  }

  /** The arena fills during the first job, so that its halves are stored in different ways. */
  @Test
  void theHalvesOfARandomSplitHoldEveryRow() throws Exception {
    Outcome skua =
        Submission.skua("halves", Spark.fromMaven())
            .arena("256m")
            .runMain(PlannedJobs.class, "halves", "halvesAfterTwoShuffles");

    assertThat(results(skua))
        .isEqualTo(Map.of("halves", 1_500_000L, "halvesAfterTwoShuffles", 1_500_000L));
    assertThat(skua.remotePaths()).containsExactly("shm");
  }

  @ParameterizedTest
  @CsvSource({"4.1.2, 4.1_2.13", "3.5.5, 3.5_2.12"})
  void makesAsManyPartitionsAndFilesAsStock(String version, String icebergBuild) throws Exception {
    Spark spark = version.startsWith("3.") ? Spark.fromMaven(version, "2.12") : Spark.fromMaven();
    Path iceberg =
        Maven.jar("org.apache.iceberg:iceberg-spark-runtime-" + icebergBuild + ":1.12.0");
    String[] jobs = {"icebergFiles", "parquetFiles", "partitions"};

    Outcome stock =
        Submission.stock("stock-files", spark).withJar(iceberg).runMain(PlannedJobs.class, jobs);
    Outcome skua =
        Submission.skua("files", spark)
            .withJar(iceberg)
            .arena("2g")
            .runMain(PlannedJobs.class, jobs);

    assertThat(results(stock)).containsEntry("icebergFiles", 1L).containsEntry("parquetFiles", 1L);
    assertThat(results(skua)).isEqualTo(results(stock));
    assertThat(skua.remotePaths()).containsExactly("shm");
  }

  /** Spark is told of 5 MB from the other executor, where there are 800. */
  @Test
  void theStockRungHoldsLittleOfBlocksThatAreFarLongerThanReported() throws Exception {
    Outcome skua =
        Submission.skua("understated", Spark.fromMaven())
            .conf("spark.shuffle.skua.compress", "never")
            .conf("spark.executor.memory", "512m")
            .conf("spark.executor.extraJavaOptions", "-XX:MaxDirectMemorySize=208m")
            .conf("spark.shuffle.skua.port", PORT)
            .prepare(sandbox -> sandbox.blockPorts(PORT, PORT + 1))
            .runMain(PlannedJobs.class, "onePartition", "hotKey");

    assertThat(results(skua))
        .isEqualTo(Map.of("onePartition", 1_600_000_000L, "hotKey", 1_600_000_000L));
    assertThat(skua.remotePaths()).containsExactly("stock");
    assertThat(skua.total("skua.bytesFetched.stock")).isGreaterThan(600_000_000L);
    assertThat(skua.leftoverFiles()).isEmpty();
  }
}
