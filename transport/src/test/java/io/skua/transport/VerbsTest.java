package io.skua.transport;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Guest;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the contract of the links on an RDMA device: the host's, or else Soft-RoCE in a guest. */
@Tag("slow")
@Timeout(1260)
final class VerbsTest {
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

  @ParameterizedTest
  @CsvSource({
    "Get, rx_read_requests, false",
    "Put, rx_write_requests, false",
    "Get, rx_read_requests, true",
    "Put, rx_write_requests, true"
  })
  void theDeviceItselfKeepsTheContract(String link, String cardsCounter, boolean newerUcx)
      throws Exception {
    Map<String, String> environment = new HashMap<>(newerUcx ? NewerUcx.environment() : Map.of());
    environment.put("UCX_TLS", "rc_verbs,ud_verbs");

    String suite = LinksTest.class.getName() + "$" + link;
    String output =
        guest.assertPasses(Jvm.of(LinksTest.class, TransferPath.RDMA, environment, suite));

    assertThat(output).contains("by rdma (UCX " + (newerUcx ? "1.22." : ""));
    Map<String, Long> counters =
        Pattern.compile("rdma-counter (\\w+) (\\d+)")
            .matcher(output)
            .results()
            .collect(toMap(found -> found.group(1), found -> Long.valueOf(found.group(2))));
    if (output.contains("rdma-counter sent_pkts")) {
      // Soft-RoCE counts sends and packets. A get that UCX emulated would be a send every few.
      assertThat(counters.get("sent_pkts")).isGreaterThan(20 * counters.get("rdma_sends"));
    } else {
      assumeTrue(output.contains("rdma-counter rx_"), "this card does not count RDMA requests");
      assertThat(counters).containsKey(cardsCounter);
    }
  }
}
