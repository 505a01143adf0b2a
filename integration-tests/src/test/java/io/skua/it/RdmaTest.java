package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.CondaForge;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Release;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Spark job on an RDMA device: the host's, or else Soft-RoCE in a guest. */
@Tag("slow")
@Timeout(1260)
@Isolated("an emulated guest needs both cores, and the counters of a card are those of its host")
class RdmaTest {
  /** The largest packet that RoCE or InfiniBand has. */
  private static final int PACKET_BYTES = 4096;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theDeviceCarriesTheBlocks(boolean newerUcx) throws Exception {
    Submission submission =
        Submission.skua(newerUcx ? "rdma-new-ucx" : "rdma", Spark.fromMaven())
            .overRdma()
            .arena("64m")
            .conf("spark.shuffle.skua.require", "rdma")
            .only("largeBlocks");
    if (newerUcx) {
      submission.env("LD_LIBRARY_PATH", CondaForge.ucxLibraries("1.22"));
    }

    Outcome outcome = submission.run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("rdma");
    assertThat(outcome.executorLogs()).contains("by rdma (UCX " + (newerUcx ? "1.22." : ""));
    long sends = counter(outcome, "rdma_sends");
    if (sends > 0) {
      // Soft-RoCE counts packets and sends. The packets that are left over answer reads.
      assertThat(counter(outcome, "sent_pkts") - 4 * sends)
          .isGreaterThan(outcome.total("skua.bytesFetched.rdma") / PACKET_BYTES / 2);
    } else {
      assertThat(counter(outcome, "rx_read_requests")).isPositive();
    }
  }

  @Test
  void theReleasedJarAloneReachesIt() throws Exception {
    Outcome outcome = Release.get().alone("release-rdma").overRdma().run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("rdma");
    assertThat(outcome.executorLogs()).contains("by rdma " + Release.BUNDLED_UCX);
  }

  private static long counter(Outcome outcome, String name) {
    return Pattern.compile("rdma-counter " + name + " (\\d+)")
        .matcher(outcome.driverLog())
        .results()
        .mapToLong(found -> Long.parseLong(found.group(1)))
        .sum();
  }
}
