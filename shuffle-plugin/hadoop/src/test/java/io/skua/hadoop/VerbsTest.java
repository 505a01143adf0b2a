package io.skua.hadoop;

import static io.skua.hadoop.Settings.TRUSTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.hadoop.util.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The provider and the consumer on an RDMA device: the host's, or else Soft-RoCE in a guest. */
@Tag("slow")
@Timeout(1260)
final class VerbsTest {
  private static final int NO_DEVICE = 77;
  private static final int RECORDS = 1000;

  @Test
  void segmentsArePutByTheDevice(@TempDir Path folder) throws Exception {
    assumeTrue(Boolean.getBoolean("skua.isolated"), "this test needs a network namespace");
    Path log = folder.resolve("log");
    ProcessBuilder command =
        new ProcessBuilder(
            System.getProperty("skua.root") + "/bin/with-rdma",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:CompileThresholdScaling=4",
            "-XX:+UseSerialGC",
            "-Dskua.isolated=true",
            "-cp",
            System.getProperty("java.class.path"),
            VerbsTest.class.getName());
    command.environment().put("UCX_TLS", "rc_verbs,ud_verbs");
    command.environment().put("SKUA_GUEST_CPUS", "1");
    Process process =
        command
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      int status = process.waitFor();
      String output = Files.readString(log);
      System.out.print(output);
      assumeFalse(status == NO_DEVICE, output.strip());
      assertThat(status).as(output).isZero();
      assertThat(output).containsPattern("bytes: \\{rdma=\\d{8}}");
      // Soft-RoCE counts packets and sends. A put that UCX emulated would be a send every few.
      assumeTrue(output.contains("rdma-counter sent_pkts"), "this card does not count packets");
      assertThat(counter(output, "sent_pkts")).isGreaterThan(20 * counter(output, "rdma_sends"));
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroy();
    }
  }

  private static long counter(String output, String name) {
    return Pattern.compile("rdma-counter " + name + " (\\d+)")
        .matcher(output)
        .results()
        .mapToLong(found -> Long.parseLong(found.group(1)))
        .sum();
  }

  /** Runs where the device is. */
  public static void main(String[] arguments) {
    int status = 1;
    String patient = "skua.timeout=2m";
    try {
      Path folder = Files.createTempDirectory("skua-verbs");
      try (Node node = Node.skua(folder, TRUSTED, patient)) {
        Job job = new Job().runMaps(node, RECORDS, 0, RECORDS);
        Reducer reducer = new Reducer(job, folder, TRUSTED, patient, "skua.require=rdma").run();
        System.out.println("bytes: " + reducer.bytesByPath());
      }
      status = 0;
    } catch (Throwable failure) {
      System.out.println(StringUtils.stringifyException(failure));
    }
    // Hadoop's threads would keep the JVM alive.
    System.exit(status);
  }
}
