package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HadoopIT {
  @TempDir Path folder;
  @TempDir Path temporary;

  @BeforeAll
  static void needsItsOwnNetwork() throws Exception {
    assumeTrue(
        new ProcessBuilder("unshare", "--map-root-user", "--net", "true").start().waitFor() == 0,
        "Hadoop's handler listens on every address, so this test needs a network namespace");
  }

  private Launch start(String arguments) throws Exception {
    return Launch.start(
        folder,
        arguments,
        Map.of(
            "JAVA_TOOL_OPTIONS", Launch.jvmOptions(temporary), "_JAVA_OPTIONS", Launch.BRIEF_JVM));
  }

  @Test
  void aTemporaryFolderWithSpacesIsRefused() throws Exception {
    try (Launch demo = Launch.start(folder, "demo hadoop")) {
      demo.awaitStatus(1);
      assertThat(demo.err()).contains("Hadoop cannot run in the temporary folder");
    }
  }

  @Test
  @Tag("slow")
  void theDemoShowsBothTimesAndThePath() throws Exception {
    try (Launch demo = start("demo hadoop --scale 0.08")) {
      demo.awaitStatus(0);
      assertThat(demo.out())
          .contains("The results are equal.", "\nshm: 0 MB\n", "\nstock: 83 MB\n", "startBytes")
          .containsPattern("Stock Hadoop: job [\\d.]+ s, tasks [\\d.]+ s\nSkua: job [\\d.]+ s")
          .containsPattern("speed-up: job [\\d.]+x, tasks [\\d.]+x");
      assertThat(temporary).isEmptyDirectory();
    }
  }

  @Test
  @Tag("slow")
  void theBenchmarkReportsEachPhase() throws Exception {
    String arguments = "bench hadoop small --scale 0.05 --rounds 1 --contenders tuned,skua-tcp";
    try (Launch bench = start(arguments)) {
      bench.awaitStatus(0);
      assertThat(bench.out())
          .containsPattern("small +copy +skua-tcp .*x \\(.*tcp: 0.5\\d MB")
          .containsPattern("small +tasks +skua-tcp .*x")
          .containsPattern("small +job +tuned");
      JsonNode report =
          new ObjectMapper().readTree(bench.folder().resolve("skua-bench/hadoop.json").toFile());
      assertThat(report.requiredAt("/workloads/0/rounds/skua-tcp/0/copySeconds").asDouble())
          .isBetween(0.001, report.at("/workloads/0/rounds/skua-tcp/0/jobSeconds").asDouble());
    }
  }
}
