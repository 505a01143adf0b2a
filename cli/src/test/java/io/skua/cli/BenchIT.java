package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the benchmark at a tiny scale, where its times mean nothing. */
class BenchIT {
  private static final String ONE_ROUND = "bench --scale 0.01 --rounds 1 ";

  @TempDir Path folder;

  @Test
  @Tag("slow")
  void skuaGivesStockSparksResults() throws Exception {
    Map<String, JsonNode> results =
        bench(
            "--warmups 0 --contenders default,skua repartition join strings terasort groupby pagerank");

    assertThat(results).hasSize(6);
    assertThat(rows(results.get("repartition"), "skua")).isEqualTo(100_000);
    assertThat(rows(results.get("join"), "skua")).isEqualTo(5_000);
    assertThat(rows(results.get("terasort"), "skua")).isEqualTo(50_000);
    assertThat(tasks(results.get("repartition"), "skua")).isEqualTo(16 + 16);
    assertThat(tasks(results.get("join"), "skua")).isEqualTo(4 * 32);
    assertThat(results.values())
        .allSatisfy(
            result -> {
              assertThat(result.at("/scores/skua/bytesByPath/shm").asLong()).isPositive();
              assertThat(result.at("/scores/skua/speedupOver/default/median").asDouble())
                  .isPositive();
              assertThat(result.at("/scores/default/bytesByPath")).isEmpty();
              assertThat(
                      result.requiredAt("/rounds/default/0/tasks/shuffleRemoteBytesRead").asLong())
                  .as("what stock Spark did not read straight from the other executor's files")
                  .isZero();
            });
  }

  @Test
  @Tag("slow")
  void theOtherContendersKeepTheShapesMapsAndReducers() throws Exception {
    Map<String, JsonNode> results =
        bench("--warmups 0 --contenders tuned,skua-plain,skua-tcp default200 tiny");

    for (String contender : List.of("tuned", "skua-plain", "skua-tcp")) {
      assertThat(tasks(results.get("default200"), contender)).isEqualTo(200 + 200);
      assertThat(tasks(results.get("tiny"), contender)).isEqualTo(400 + 1000);
      assertThat(rows(results.get("tiny"), contender)).isEqualTo(20_000);
    }
    JsonNode scores = results.get("tiny").get("scores");
    assertThat(scores.at("/skua-plain/bytesByPath/shm").asLong()).isPositive();
    assertThat(scores.at("/skua-tcp/bytesByPath/tcp").asLong()).isPositive();
    assertThat(scores.at("/skua-tcp/bytesByPath/shm").asLong()).isZero();
  }

  @Test
  @Tag("slow")
  void theFloorGivesStockSparksResultsAndOnceWarmRecordsNothing() throws Exception {
    JsonNode join = bench("--warmups 1 --contenders default,floor join").get("join");

    assertThat(join.at("/rounds/floor/0/digest")).isEqualTo(join.at("/rounds/default/0/digest"));
    assertThat(tasks(join, "floor")).isEqualTo(4 * 32);
  }

  @Test
  @Tag("slow")
  @Timeout(1800)
  void skuaGivesStockSparksAnswersToTheTpcQueries() throws Exception {
    Map<String, JsonNode> results =
        bench("--warmups 0 --contenders default,skua --data tables tpch tpcds");

    assertThat(results.get("tpch").get("queries")).hasSize(22);
    assertThat(results.get("tpcds").get("queries")).hasSize(10);
    // TPC-H's first query has a row for each of four pairs of flags, at any scale.
    assertThat(rows(results.get("tpch").at("/queries/0"), "skua")).isEqualTo(4);
    assertThat(results.get("tpcds").at("/scores/skua/bytesByPath/shm").asLong()).isPositive();
  }

  @Test
  void saysWhyAContenderDidNotStart() throws Exception {
    try (Launch bench = Launch.start(folder, "bench --contenders default --master nonsense")) {
      bench.awaitStatus(1);
      assertThat(bench.err()).containsIgnoringCase("master must").doesNotContain("\tat ");
      assertThat(bench.temporaryFolder()).isEmptyDirectory();
    }
  }

  @Test
  @Tag("slow")
  void leavesNothingBehindEvenWhenKilled() throws Exception {
    try (Launch bench =
        Launch.start(folder, "bench --contenders default --scale 0.01 --rounds 1000 repartition")) {
      await().atMost(Duration.ofMinutes(3)).until(() -> bench.err().contains("first job"));
      List<ProcessHandle> children =
          bench.process().descendants().filter(BenchIT::isRunningJava).toList();
      assertThat(children).as("a driver and two executors").hasSize(3);
      assertThat(bench.temporaryFolder()).isNotEmptyDirectory();

      bench.process().destroyForcibly();

      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> children.stream().noneMatch(BenchIT::isRunningJava));
      assertThat(bench.temporaryFolder()).isEmptyDirectory();
    }
  }

  /** An orphan that nothing reaps still counts as alive, but has no command. */
  private static boolean isRunningJava(ProcessHandle process) {
    return process.info().command().filter(command -> command.endsWith("/java")).isPresent();
  }

  private Map<String, JsonNode> bench(String arguments) throws IOException, InterruptedException {
    try (Launch bench = Launch.start(folder, ONE_ROUND + arguments)) {
      bench.awaitStatus(0);
      Path out = bench.folder().resolve("skua-bench");
      assertThat(out.resolve("logs")).isDirectoryRecursivelyContaining("glob:**/1/stderr");
      assertThat(bench.temporaryFolder()).isEmptyDirectory();
      if (!bench.err().contains("no chart")) {
        assertThat(ImageIO.read(out.resolve("chart.png").toFile()).getWidth()).isPositive();
      }
      Map<String, JsonNode> results = new HashMap<>();
      for (JsonNode result :
          new ObjectMapper().readTree(out.resolve("results.json").toFile()).get("workloads")) {
        results.put(result.get("name").asText(), result);
      }
      assertThat(bench.out()).contains(results.keySet());
      return results;
    }
  }

  private static long rows(JsonNode result, String contender) {
    return result.at("/rounds/" + contender + "/0/digest/rows").asLong();
  }

  private static long tasks(JsonNode result, String contender) {
    return result.at("/rounds/" + contender + "/0/tasks/count").asLong();
  }
}
