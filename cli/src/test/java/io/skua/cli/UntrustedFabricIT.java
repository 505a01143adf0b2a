package io.skua.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.skua.cli.main.Skua;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What happens by default on a host with an RDMA device: its own, or Soft-RoCE in a guest. */
@Tag("slow")
@Timeout(1260)
class UntrustedFabricIT {
  private static final int NO_DEVICE = 77;

  private static String besideADevice(String... arguments) throws Exception {
    Path root = Path.of(System.getProperty("skua.root"));
    ProcessBuilder command =
        new ProcessBuilder(
                root.resolve("bin/with-rdma").toString(),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=4",
                "-Dskua.root=" + root,
                "-cp",
                System.getProperty("java.class.path"),
                Skua.class.getName())
            .redirectErrorStream(true);
    command.command().addAll(List.of(arguments));
    command.environment().put("SKUA_GUEST_CPUS", "1");
    Process process = command.start();
    try {
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assumeFalse(process.waitFor() == NO_DEVICE, output.strip());
      assertThat(process.exitValue()).as(output).isZero();
      assertThat(output).doesNotContain("rdma-counter sent_pkts");
      return output;
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroy();
    }
  }

  @Test
  void theDoctorLeavesItIdleAndNamesTheSetting() throws Exception {
    // An emulated processor takes its time.
    assertThat(besideADevice("doctor", "--conf", "spark.shuffle.skua.timeout=2m"))
        .contains("Best path: shm")
        .containsPattern("Not rdma: .* set spark.shuffle.skua.trustedFabric=true");
  }
}
