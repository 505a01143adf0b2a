package io.skua.transport;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the contract of the links on an RDMA device: the host's, or else Soft-RoCE in a guest. */
final class VerbsTest extends GuestSuite {
  @ParameterizedTest
  @CsvSource({
    "Get, rx_read_requests, false",
    "Put, rx_write_requests, false",
    "Get, rx_read_requests, true",
    "Put, rx_write_requests, true"
  })
  void theDeviceItselfKeepsTheContract(String link, String cardsCounter, boolean newerUcx)
      throws Exception {
    String output = assertPasses(onlyVerbs(newerUcx), LinksTest.class.getName() + "$" + link);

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
