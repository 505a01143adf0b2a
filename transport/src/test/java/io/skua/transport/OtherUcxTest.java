package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import io.skua.transport.harness.Via;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs suites in a JVM of their own, since UCX reads its environment only once. */
final class OtherUcxTest {
  @TempDir Path folder;

  @Test
  @Tag("slow")
  void ucxTcpKeepsTheContract() throws Exception {
    assertPasses(TransferPath.UCX_TCP, Map.of("UCX_TLS", "tcp", "UCX_NET_DEVICES", "lo"));
  }

  @Test
  @Tag("slow")
  void ucx122KeepsTheContract() throws Exception {
    assertThat(assertPasses(Via.ucxPath(), NewerUcx.environment())).contains("(UCX 1.22.");
  }

  @Test
  @Tag("slow")
  void ucx122SurvivesTheFaults() throws Exception {
    assertThat(assertPasses(Via.ucxPath(), NewerUcx.environment(), LadderTest.class.getName()))
        .contains("(UCX 1.22.");
  }

  private String assertPasses(TransferPath path, Map<String, String> environment, String... classes)
      throws Exception {
    Path log = folder.resolve("log");
    Process suite =
        Jvm.of(LinksTest.class, path, environment, classes).redirectOutput(log.toFile()).start();
    try {
      int status = suite.waitFor();
      String output = Files.readString(log);
      System.out.print(output);
      assertThat(status).as(output).isZero();
      return output;
    } finally {
      suite.descendants().forEach(ProcessHandle::destroyForcibly);
      suite.destroyForcibly();
    }
  }
}
