package io.skua.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.skua.transport.harness.Via;
import java.io.PrintWriter;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Holds each link to the contract. {@link #main} runs it where UCX is set up in another way. */
final class LinksTest {
  @Nested
  final class Get extends LinkContract {
    Get() {
      super(Via.GET);
    }
  }

  @Nested
  final class Put extends LinkContract {
    Put() {
      super(Via.PUT);
    }
  }

  @Nested
  final class Tcp extends LinkContract {
    Tcp() {
      super(Via.TCP);
    }
  }

  /** Runs the named test classes, or else the contract of the UCX links. */
  public static void main(String[] classes) {
    List<String> names =
        classes.length > 0 ? List.of(classes) : List.of(Get.class.getName(), Put.class.getName());
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(names.stream().map(DiscoverySelectors::selectClass).toList())
                .filters(org.junit.platform.launcher.EngineFilter.includeEngines("junit-jupiter"))
                .build(),
            listener);
    TestExecutionSummary summary = listener.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 20);
    long skipped = summary.getTestsAbortedCount();
    System.out.printf(
        "%d of %d passed%s%n",
        summary.getTestsSucceededCount(),
        summary.getTestsFoundCount(),
        skipped == 0 ? "" : ", " + skipped + " skipped");
    System.exit(
        summary.getTotalFailureCount() == 0 && summary.getTestsSucceededCount() > 0 ? 0 : 1);
  }
}
