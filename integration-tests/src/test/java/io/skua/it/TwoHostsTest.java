package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.app.Checkpoint;
import io.skua.it.harness.Application;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import io.skua.it.harness.TwoHosts;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Executors on different hosts, which share only a link. */
@Tag("slow")
class TwoHostsTest {
  @Test
  void withOnlyTheManagerSetBlocksCrossTheLinkByTcp() throws Exception {
    AtomicLong before = new AtomicLong();
    long linkBytes;
    Outcome outcome;
    try (Application application =
        Submission.skua("two-hosts", Spark.fromMaven())
            .on(TwoHosts.OPEN)
            .only("repartition|aggregation|rddGroupByKey")
            .at(Checkpoint.STARTED, started -> before.set(TwoHosts.linkBytes(started)))
            .start()) {
      application.runJobs();
      linkBytes = TwoHosts.linkBytes(application) - before.get();
      outcome = application.finish();
    }

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("tcp");
    assertThat(outcome.total("skua.fallbacks")).as("one start below RDMA for each").isEqualTo(2);
    assertEachExecutorSays(outcome, "by tcp. Reason: ", "the peer is on another host");
    long fetched = outcome.total("skua.bytesFetched.tcp");
    System.out.printf("Skua fetched %d bytes, and the link carried %d%n", fetched, linkBytes);
    assertThat(fetched).isGreaterThan(20L << 20);
    // The link also carries packet headers, and Spark's tasks and their results.
    assertThat(linkBytes).isBetween(fetched, fetched + fetched / 10);
  }

  @Test
  void behindAFirewallSparksOwnServerReadsFromTheArena() throws Exception {
    Outcome stock = runSeriesBehindAFirewall(Submission.stock("firewall-stock", Spark.fromMaven()));
    Outcome outcome =
        runSeriesBehindAFirewall(
            Submission.skua("firewall-skua", Spark.fromMaven())
                .arena("256m")
                .conf("spark.shuffle.skua.timeout", "30s"));
    System.out.printf("stock: %s%nSkua:  %s%n", times(stock), times(outcome));

    assertThat(outcome.jobs()).hasSize(6).isEqualTo(stock.jobs());
    assertThat(outcome.crashReports()).isEmpty();
    assertThat(outcome.remotePaths()).containsExactly("stock");
    assertThat(outcome.total("skua.bytesFetched.stock")).isGreaterThan(20L << 20);
    assertEachExecutorSays(outcome, "by stock. Reason: ", "firewall");
    assertThat(outcome.total("skua.bytesWritten.arena")).isGreaterThan(50L << 20);
    assertThat(outcome.total("skua.bytesWritten.file")).isZero();
    assertThat(outcome.total("skua.bytesEvicted")).isZero();
  }

  private static Outcome runSeriesBehindAFirewall(Submission submission) throws Exception {
    return submission.on(TwoHosts.FIREWALLED).only("series.*").run();
  }

  private static List<String> times(Outcome outcome) {
    return outcome.driverLog().lines().filter(line -> line.startsWith("TIME ")).toList();
  }

  private static void assertEachExecutorSays(Outcome outcome, String path, String reason) {
    assertThat(outcome.executors())
        .hasSize(2)
        .allSatisfy(
            executor ->
                assertThat(executor.pathLines()).singleElement().asString().contains(path, reason));
  }
}
