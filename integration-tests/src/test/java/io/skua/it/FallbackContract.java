package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Sandbox;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import org.junit.jupiter.api.Test;

/** An application in which something keeps Skua from its best path. */
abstract class FallbackContract extends ShuffleContract {
  /** The port of one executor. The other finds it taken, and listens on the next. */
  private static final int PORT = 17_000;

  /** What is in the way, the path that is left, and a pattern for the logged reason. */
  enum Obstacle {
    NO_SUCH_DEVICE("tcp", "UCX_TLS=rc_verbs selects no transport that Skua can use.*"),
    NO_UCX("tcp", ".*UCX did not load \\(libucp\\.so\\.0: .*Install UCX.*"),
    PORT_UNREACHABLE("stock", ".*127\\.0\\.0\\.1:1700[01].*");

    private final String path;
    private final String reason;

    Obstacle(String path, String reason) {
      this.path = path;
      this.reason = reason;
    }
  }

  private final Obstacle obstacle;

  FallbackContract(Obstacle obstacle) {
    this.obstacle = obstacle;
  }

  abstract Spark spark() throws Exception;

  @Override
  Submission submission() throws Exception {
    return switch (obstacle) {
      case NO_SUCH_DEVICE -> Submission.skua("no-such-device", spark()).env("UCX_TLS", "rc_verbs");
      case NO_UCX -> Submission.skua("no-ucx", spark()).prepare(Sandbox::hideUcx);
      // With an arena, Spark's own server has to serve blocks that are in no file.
      case PORT_UNREACHABLE ->
          Submission.skua("port-unreachable", spark())
              .arena("16m")
              .readHostLocalDisk(true)
              .conf("spark.shuffle.skua.port", PORT)
              .prepare(sandbox -> sandbox.blockPorts(PORT, PORT + 1));
    };
  }

  @Override
  String path() {
    return obstacle.path;
  }

  @Override
  String explanation() {
    return "\\. Reason: " + obstacle.reason + "\\.";
  }

  @Test
  void eachExecutorCountsOneFallback() {
    assertThat(outcome.executors())
        .extracting(executor -> executor.counter("skua.fallbacks"))
        .containsExactly(1L, 1L);
  }

  @Test
  void theKernelAgreesThatTcpCarriedTheBlocks() {
    assertThat(outcome.sandboxed().loopbackBytes())
        .isGreaterThan(outcome.total("skua.bytesFetched." + path()));
  }
}
