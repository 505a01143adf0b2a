package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PerfIT {
  private static final int SIZES = 23;

  @TempDir Path folder;

  @Test
  void verifiesEverySizeInEveryMode() throws Exception {
    try (Launch perf = Launch.start(folder, "perf --millis 2 get put tcp")) {
      perf.awaitStatus(0);
      assertThat(perf.out())
          .containsPattern("get test, path (shm|rdma)")
          .containsPattern("put test, path (shm|rdma)")
          .contains("tcp test, path tcp");
      assertThat(perf.out().lines().filter(line -> line.endsWith("Pass"))).hasSize(3 * SIZES);
    }
  }

  @Test
  @Tag("slow")
  void comparesWithTheRivalsAndPrintsJson() throws Exception {
    try (Launch perf = Launch.start(folder, "perf --millis 2 --json --compare tcp")) {
      perf.awaitStatus(0);
      JsonNode found = new ObjectMapper().readTree(perf.out());

      assertThat(found.at("/tests/0/sizes")).hasSize(SIZES);
      assertThat(found.get("comparisons"))
          .hasSize(5)
          .allMatch(
              row -> row.at("/skua/min").asDouble() > 0 && row.at("/theirs/min").asDouble() > 0);
      assertThat(found.at("/comparisons/0/name").asText()).isEqualTo("shm from files");
      assertThat(found.get("counts").findValuesAsText("value")).endsWith("4", "1");
    }
  }

  @Test
  void neverPassesTcpOffAsUcx() throws Exception {
    try (Launch perf = Launch.start(folder, "perf --millis 2 get tcp", Map.of("UCX_TLS", "self"))) {
      perf.awaitStatus(1);
      assertThat(perf.err()).contains("get needs UCX, and UCX_TLS=self");
      assertThat(perf.out()).doesNotContain("get test").contains("tcp test, path tcp");
    }
  }

  /** System V memory needs the same trust as RDMA, and every host has it. */
  @Test
  @Tag("slow")
  void opensWhatOthersCanReachOnlyWhenTold() throws Exception {
    Map<String, String> sysv = Map.of("UCX_TLS", "sysv");
    try (Launch perf = Launch.start(folder, "perf --millis 1 get", sysv)) {
      perf.awaitStatus(1);
      assertThat(perf.err()).contains("get needs UCX, and UCX_TLS=sysv selects no transport");
    }
    try (Launch perf = Launch.start(folder, "perf --millis 1 get --trusted-fabric", sysv)) {
      perf.awaitStatus(0);
      assertThat(perf.out()).contains("get test, path shm");
    }
  }

  @Test
  @Tag("slow")
  void servesOnlyWhoeverHasTheKey() throws Exception {
    try (Launch owner = Launch.start(folder.resolve("owner"), "perf --listen 127.0.0.1")) {
      await().atMost(Duration.ofMinutes(1)).until(() -> owner.out().endsWith("\n"));
      String command = owner.out().strip().replace("bin/skua ", "") + " --millis 2 get";
      try (Launch stranger = Launch.start(folder.resolve("stranger"), command.replace("@", "x@"))) {
        stranger.awaitStatus(1);
        assertThat(stranger.err()).contains("another secret");
      }
      try (Launch guest = Launch.start(folder.resolve("guest"), command)) {
        guest.awaitStatus(0);
        assertThat(guest.out().lines().filter(line -> line.endsWith("Pass"))).hasSize(SIZES);
      }
    }
  }

  @Test
  @Tag("slow")
  void movesHostMemoryDirectlyAndNamesTheLanes() throws Exception {
    try (Launch perf = Launch.start(folder, "perf --millis 2 --memory Host,host")) {
      perf.awaitStatus(0);

      assertThat(perf.out())
          .containsPattern("get test, path (shm|rdma), into host memory, direct, lanes \\w+/")
          .containsPattern("put test, path (shm|rdma), into host memory, direct")
          .contains("tcp test, path tcp, into host memory, staged");
      assertThat(perf.out().lines().filter(line -> line.endsWith("Pass"))).hasSize(3 * SIZES);
    }
  }

  @ParameterizedTest
  @CsvSource({"cuda, cuda", "'rocm,host', rocm", "'host,cuda', cuda"})
  void refusesMemoryThatIsNotThere(String memory, String missing) throws Exception {
    try (Launch perf = Launch.start(folder, "perf --device 99 --memory " + memory)) {
      perf.awaitStatus(2);

      assertThat(perf.err())
          .containsPattern(missing + " memory is not available: no (driver|device)");
      assertThat(perf.out()).isEmpty();
    }
  }

  @Test
  @Tag("slow")
  void theBundleRunsInAnEmptyEnvironment() throws Exception {
    Path root = Path.of(System.getProperty("skua.root"));
    Path log = folder.resolve("log");
    ProcessBuilder command =
        new ProcessBuilder().redirectErrorStream(true).redirectOutput(log.toFile());
    int built = command.command(root.resolve("bin/gpu-bundle").toString()).start().waitFor();
    assumeFalse(Files.readString(log).contains("micromamba, which"), "micromamba is not on PATH");
    assertThat(built).as(Files.readString(log)).isZero();
    Path moved = folder.resolve("else where");
    command
        .command("cp", "-r", root.resolve("target/gpu-bundle").toString(), moved.toString())
        .start()
        .waitFor();

    command.environment().clear();
    command.command(moved.resolve("run").toString(), "--memory", "host", "--millis", "2");
    int status = command.start().waitFor();

    assertThat(status).as(Files.readString(log)).isZero();
    assertThat(Files.readString(log))
        .contains("get test, path shm, into host memory, direct", "(UCX 1.22.")
        .containsPattern("(\\d\\d+) of \\1 passed");
  }
}
