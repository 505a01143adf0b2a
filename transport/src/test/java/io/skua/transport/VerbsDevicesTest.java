package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** RDMA devices that cannot be used, or differ between peers. Much of it waits for deadlines. */
final class VerbsDevicesTest extends GuestSuite {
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

    assertThat(assertPasses(onlyVerbs(newerUcx), TwoCardsCases.class.getName()))
        .contains("2 of 2 passed", "by tcp. Reason: UCX failed");
  }
}
