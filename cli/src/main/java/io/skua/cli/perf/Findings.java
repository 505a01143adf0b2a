package io.skua.cli.perf;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.skua.cli.report.Spread;
import java.io.IOException;
import java.util.List;

/** All that one run of {@code skua perf} measured. The names are those of its JSON. */
public record Findings(List<Test> tests, List<Comparison> comparisons, List<Count> counts) {
  String toJson() throws IOException {
    return new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(this);
  }

  /** One mode's table. The route is the heading, which names the path. */
  public record Test(String mode, String route, List<Row> sizes) {}

  /** One size of message, whose bytes were verified. */
  public record Row(int bytes, double megabytesPerSecond, double latencyMicros) {}

  /**
   * Skua beside another way of doing the same, in turns. The ratio is Skua's figure over theirs.
   */
  public record Comparison(
      String name, String rival, String unit, Spread skua, Spread theirs, Spread ratio) {}

  /** A figure that needs no rival. */
  public record Count(String name, long value) {}
}
