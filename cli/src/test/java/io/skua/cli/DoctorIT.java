package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DoctorIT {
  @TempDir Path folder;

  @BeforeEach
  void needsAHostWithoutRdma() {
    assumeFalse(Files.exists(Path.of("/sys/class/infiniband")), "this host has RDMA");
  }

  @ParameterizedTest
  @ValueSource(strings = {"warn", "debug"})
  void findsSharedMemoryAndSaysWhatRdmaLacks(String ucxLogLevel) throws Exception {
    try (Launch doctor =
        Launch.start(folder, "doctor --json", Map.of("UCX_LOG_LEVEL", ucxLogLevel))) {
      doctor.awaitStatus(0);

      JsonNode report = new ObjectMapper().readTree(doctor.out());
      assertThat(report.at("/path").asText()).isEqualTo("shm");
      assertThat(report.at("/megabytesPerSecond").asLong()).isPositive();
      assertThat(report.at("/obstacles").toString())
          .isEqualTo("{\"rdma\":\"this host has no RDMA device\"}");
      assertThat(report.at("/ucx/library").asText()).contains("libucp.so");
      assertThat(doctor.err()).doesNotContain("WARN");
    }
  }

  @Test
  void namesTheSettingAndFailsADemandThatIsNotMet() throws Exception {
    String command = "doctor --conf spark.shuffle.skua.require=shm";
    try (Launch doctor = Launch.start(folder, command, Map.of("UCX_TLS", "rc_verbs"))) {
      doctor.awaitStatus(1);

      assertThat(doctor.out()).contains("Best path: tcp", "Not shm: UCX_TLS=rc_verbs selects no");
      assertThat(doctor.err()).contains("require is shm, and the path is tcp");
    }
  }

  @Test
  @Tag("slow")
  void survivesAUcxThatCrashes() throws Exception {
    Files.writeString(
        folder.resolve("ucp.cc"),
        "__attribute__((constructor)) static void load() { *(volatile int*) 0 = 1; }");
    ProcessBuilder compiler =
        new ProcessBuilder("g++", "-shared", "-fPIC", "ucp.cc", "-o", "libucp.so.0");
    assertThat(compiler.directory(folder.toFile()).start().waitFor()).isZero();

    try (Launch doctor =
        Launch.start(folder, "doctor", Map.of("LD_LIBRARY_PATH", folder.toString()))) {
      doctor.awaitStatus(0);

      assertThat(doctor.out()).contains("Best path: tcp", "Not shm: UCX crashed");
    }
  }

  @Test
  @Tag("slow")
  void visitsEachExecutorOnce() throws Exception {
    try (Launch doctor = Launch.start(folder, "doctor --master local-cluster[2,2,1024]")) {
      doctor.awaitStatus(0);

      assertThat(doctor.out())
          .containsOnlyOnce("Executor 0 on")
          .containsOnlyOnce("Executor 1 on")
          .containsPattern("\n0 +1 +shm")
          .containsPattern("\n1 +0 +shm")
          .contains("Slowest path: shm");
    }
  }
}
