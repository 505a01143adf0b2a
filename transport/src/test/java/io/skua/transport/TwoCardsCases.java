package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.harness.Guest;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Via;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Gives the guest a second card, on another network. Only {@link VerbsDevicesTest} runs this. */
final class TwoCardsCases {
  @BeforeAll
  static void addACard() throws Exception {
    run(Guest.ADD_SECOND_CARD);
  }

  @AfterAll
  static void removeIt() throws Exception {
    run(Guest.REMOVE_SECOND_CARD);
  }

  private static void run(String script) throws Exception {
    assertThat(new ProcessBuilder("sh", "-ec", script).inheritIO().start().waitFor()).isZero();
  }

  /** Returns once it has started, since an emulated processor is too slow to start two at once. */
  private static Owner on(String devices) throws IOException {
    Owner owner = new Owner(Via.GET, Node.PATIENT, Map.of(Via.DEVICES, devices));
    owner.port();
    return owner;
  }

  @Test
  void theSettingPicksTheCard() throws Exception {
    long first = packetsOf("rxe0");
    long second = packetsOf("rxe1");
    try (Owner reader = on("rxe1:1");
        Owner owner = on("rxe1:1")) {
      assertThat(reader.fetchFrom(owner.port())).isEqualTo("[RDMA]");
    }
    assertThat(packetsOf("rxe0")).isEqualTo(first);
    assertThat(packetsOf("rxe1")).isGreaterThan(second);
  }

  /** Closing an owner checks that it did not abort. */
  @Test
  void peersWithDifferentLanesFetchFromEachOther() throws Exception {
    try (Owner both = on("");
        Owner one = on("rxe1:1")) {
      assertThat(both.fetchFrom(one.port())).matches("\\[RDMA]|\\[TCP] UCX failed.*");
      assertThat(one.fetchFrom(both.port())).matches("\\[RDMA]|\\[TCP] UCX failed.*");
    }
  }

  private static long packetsOf(String card) throws IOException {
    Path counter = Path.of("/sys/class/infiniband", card, "ports/1/hw_counters/sent_pkts");
    return Long.parseLong(Files.readString(counter).strip());
  }
}
