package io.skua.transport.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class UcxEnvironmentTest {
  @Test
  void plansForManyPeersOnlyWhereDcCanTakeThem() {
    assertThat(UcxEnvironment.expectedPeers(Set.of("rc_mlx5", "dc_mlx5"))).isEqualTo(256);
    assertThat(UcxEnvironment.expectedPeers(Set.of("rc_verbs", "ud_verbs"))).isOne();
  }

  @Test
  void peersCompareTheSizesOfOpenTransports() {
    Map<String, String> settings =
        Map.of(
            "UCX_POSIX_SEG_SIZE", "32K",
            "UCX_POSIX_FIFO_ELEM_SIZE", "128",
            "UCX_RC_VERBS_SEG_SIZE", "8256",
            "UCX_PROTO_ENABLE", "y",
            "UCX_TCP_RX_SEG_SIZE", "64K",
            "UCX_SELF_SEG_SIZE", "8K",
            "UCX_POSIX_DIR", "/dev/shm");

    assertThat(UcxEnvironment.thatMustMatch(settings, Set.of("posix", "rc_verbs", "self")))
        .containsOnlyKeys(
            "UCX_POSIX_SEG_SIZE",
            "UCX_POSIX_FIFO_ELEM_SIZE",
            "UCX_RC_VERBS_SEG_SIZE",
            "UCX_PROTO_ENABLE");
  }
}
