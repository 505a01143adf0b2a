package io.skua.hadoop;

import static io.skua.hadoop.Settings.TRUSTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which path a reducer takes, and what it says about that. */
final class PathsTest {
  /** Records that make 33 MB. */
  private static final int LARGE = 3300;

  @TempDir Path folder;
  @AutoClose final Log log = new Log();

  @Test
  void aLargeReducerUsesUcxFromItsFirstByte() throws Exception {
    try (Node node = Node.skua(folder, TRUSTED)) {
      Job job = new Job().runMaps(node, LARGE / 3, LARGE / 3, LARGE / 3);

      Reducer reducer = new Reducer(job, folder, TRUSTED).run();

      assertThat(reducer.bytesByPath()).containsOnlyKeys("shm");
      assertThat(reducer.fallbacks()).isZero();
      assertThat(log.text()).containsOnlyOnce("by shm (UCX");
    }
  }

  @Test
  void aShortReducerStaysOnTcp() throws Exception {
    try (Node node = Node.skua(folder, TRUSTED)) {
      Job job = new Job().runMaps(node, 100, 100);

      assertThat(new Reducer(job, folder, TRUSTED).run().bytesByPath()).containsOnlyKeys("tcp");
      assertThat(log.text()).containsOnlyOnce("by tcp. Reason: this reducer expects under 32 MB");
    }
  }

  @Test
  void aReducerThatProvesLargeMovesToUcx() throws Exception {
    try (Node node = Node.skua(folder, TRUSTED)) {
      Job job =
          new Job().runMaps(node, IntStream.range(0, 12).map(i -> i < 4 ? 0 : 1000).toArray());

      // It does not wait for UCX, and could finish first.
      Reducer reducer =
          new Reducer(job, folder, TRUSTED)
              .whileCopying(
                  running -> {
                    if (running.count(TaskCounter.SHUFFLED_MAPS) >= 8) {
                      await()
                          .atMost(Duration.ofMinutes(1))
                          .until(() -> log.text().contains("by shm"));
                    }
                  })
              .run();

      assertThat(reducer.bytesByPath()).containsOnlyKeys("tcp", "shm");
    }
  }

  @Test
  void aReducerThatProvesLargeAndStaysOnTcpSaysWhy() throws Exception {
    try (Node node = Node.skua(folder)) {
      Job job = new Job().runMaps(node, 0, 0, 0, 0, LARGE, 1, 1);
      String reason = "by tcp. Reason: on the peer, UCX cannot authenticate";

      Reducer reducer =
          new Reducer(job, folder, TRUSTED)
              .whileCopying(
                  running -> {
                    if (running.count(TaskCounter.SHUFFLED_MAPS) >= 6) {
                      await()
                          .atMost(Duration.ofMinutes(1))
                          .until(() -> log.text().contains(reason));
                    }
                  })
              .run();

      assertThat(log.text()).containsOnlyOnce("expects under 32 MB").containsOnlyOnce(reason);
      assertThat(reducer.fallbacks()).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ucxNeedsBothEndsToTrustTheFabric(boolean nodeTrusts) throws Exception {
    try (Node node = Node.skua(folder, "skua.trustedFabric=" + nodeTrusts)) {
      Job job = new Job().runMaps(node, LARGE);

      Reducer reducer = new Reducer(job, folder, "skua.trustedFabric=" + !nodeTrusts).run();

      assertThat(reducer.bytesByPath()).containsOnlyKeys("tcp");
      assertThat(reducer.fallbacks()).isOne();
      assertThat(log.text()).containsOnlyOnce("mapreduce.shuffle.skua.trustedFabric is not true");
    }
  }

  @Test
  void eachHostGetsItsOwnPath() throws Exception {
    try (Node skua = Node.skua(folder, TRUSTED);
        Node plain = Node.plain(folder)) {
      Job job = new Job().runMaps(plain, new int[45]).runMaps(skua, LARGE);

      Reducer reducer = new Reducer(job, folder, TRUSTED).run();

      assertThat(reducer.bytesByPath()).containsOnlyKeys("shm", "stock");
      assertThat(log.text())
          .contains("by stock. Reason: its NodeManager does not run SkuaShuffleHandler")
          .doesNotContain("ERROR");
    }
  }

  @Test
  void aNodeWhosePortIsTakenGoesOnServingHttp() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Node node = Node.skua(folder, "skua.port=" + taken.getLocalPort())) {
      Job job = new Job().runMaps(node, 5);

      assertThat(new Reducer(job, folder).run().bytesByPath()).containsOnlyKeys("stock");
      assertThat(log.text()).contains("Change mapreduce.shuffle.skua.port");
    }
  }

  @Test
  void requireFailsTheReducerWithTheReason() throws Exception {
    try (Node untrusting = Node.skua(folder);
        Node plain = Node.plain(folder)) {
      Reducer byTcp =
          new Reducer(new Job().runMaps(untrusting, 5), folder, TRUSTED, "skua.require=shm");
      Reducer byStock = new Reducer(new Job().runMaps(plain, 5), folder, "skua.require=tcp");

      assertThatThrownBy(byTcp::run)
          .hasMessageContainingAll("require is shm", "came by tcp", "trustedFabric");
      assertThatThrownBy(byStock::run)
          .hasMessageContainingAll("require is tcp", "came by stock", "SkuaShuffleHandler");
    }
  }

  @Test
  void aBadValueStopsANodeBeforeItServes() throws Exception {
    try (SkuaShuffleHandler handler = new SkuaShuffleHandler()) {
      assertThatThrownBy(() -> handler.init(Settings.conf("skua.port=80")))
          .hasMessageContaining("Invalid value \"80\" for mapreduce.shuffle.skua.port");
    }
  }
}
