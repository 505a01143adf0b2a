package io.skua.spark.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.TransferPath;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class SummaryTest {
  private static final long MIB = 1 << 20;
  private static final OptionalLong NO_ARENA = OptionalLong.of(0);
  private static final Map<Metric, Long> IN_FILES =
      Map.of(Metric.WRITTEN_TO_FILES, 900 * MIB, Metric.LARGEST_SHUFFLE, 300 * MIB);

  private static String summary(
      Map<Metric, Long> values, OptionalLong arenaBytes, Report.Route... routes) {
    Ledger ledger = new Ledger(() -> 0);
    ledger.add(new Report("1", "host", new Readings(values), List.of(routes), false, true));
    return Summary.of(ledger.overview(), arenaBytes);
  }

  @Test
  void givesNoAdviceWhereAllWentWell() {
    assertThat(
            summary(Map.of(Metric.FETCHED_RDMA, 3 * MIB, Metric.WRITTEN_TO_ARENA, MIB), NO_ARENA))
        .isEqualTo(
            "Skua's summary: fetched 3.0 MiB by rdma."
                + " Wrote 1024.0 KiB to the arena and 0.0 B to files.");
  }

  @Test
  void namesAnArenaThatWouldHaveHeldWhatWentToFiles() {
    assertThat(summary(IN_FILES, NO_ARENA)).contains("spark.shuffle.skua.memory=640m would hold");
  }

  @Test
  void neverAdvisesASmallerArena() {
    assertThat(summary(IN_FILES, OptionalLong.of(4096 * MIB))).doesNotContain("skua.memory");
  }

  @Test
  void advisesNoArenaWhereSparkNeedsFiles() {
    assertThat(summary(IN_FILES, OptionalLong.empty())).doesNotContain("spark.shuffle.skua.memory");
  }

  @Test
  void givesTheCommonestReasonForASlowerPath() {
    assertThat(
            summary(
                Map.of(),
                NO_ARENA,
                new Report.Route(TransferPath.STOCK, "a firewall", List.of("2")),
                new Report.Route(TransferPath.TCP, "no UCX", List.of("3", "4"))))
        .endsWith("Pairs of executors on tcp: 2. Reason: no UCX.");
  }
}
