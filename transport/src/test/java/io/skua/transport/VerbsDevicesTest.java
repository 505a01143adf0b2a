package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Guest;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** RDMA devices that cannot be used, or differ between peers. Much of it waits for deadlines. */
@Tag("slow")
@Timeout(1260)
final class VerbsDevicesTest {
  @TempDir static Path folder;
  private static Guest guest;

  @BeforeAll
  static void prepareAGuest() {
    guest = new Guest(folder);
  }

  @AfterAll
  static void stop() {
    guest.close();
  }

  @Test
  void aDeviceThatCannotBeUsedDrawsAWarning() throws Exception {
    assertThat(assertPasses(Map.of(), IdleDeviceCases.class.getName()))
        .containsPattern("WARN.*Skua uses no RDMA.*verbs module")
        .containsPattern("WARN.*Skua uses no RDMA.*ulimit -l")
        .containsPattern("WARN.*Skua uses no RDMA.*UCX_NET_DEVICES=no_such_card:1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void severalCardsCauseNoAbort(boolean newerUcx) throws Exception {
    assumeFalse(Files.exists(Path.of("/sys/class/infiniband")), "only a guest can be given a card");
    Map<String, String> environment = new HashMap<>(newerUcx ? NewerUcx.environment() : Map.of());
    environment.put("UCX_TLS", "rc_verbs,ud_verbs");

    assertThat(assertPasses(environment, TwoCardsCases.class.getName()))
        .contains("2 of 2 passed", "by tcp. Reason: UCX failed");
  }

  private static String assertPasses(Map<String, String> environment, String suite)
      throws Exception {
    return guest.assertPasses(Jvm.of(LinksTest.class, TransferPath.RDMA, environment, suite));
  }
}
