package io.skua.it.harness;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the executors' counters as an operator would: from one of Spark's own sinks. */
final class MetricsSink {
  private static final Pattern FILE =
      Pattern.compile(
          "test\\.(\\d+)\\.(skua\\..+|executor\\.shuffle(?:Local|Remote)BytesRead)\\.csv");
  private static final Pattern SAMPLE = Pattern.compile("(?m)^(\\d+),(\\d+)\n\\z");

  private MetricsSink() {}

  static Map<String, String> settings(Path folder) {
    return Map.of(
        "spark.metrics.namespace", "test",
        // The sink appends to a file for each metric, every second.
        "spark.metrics.staticSources.enabled", "false",
        "spark.metrics.executorMetricsSource.enabled", "false",
        "spark.metrics.conf.executor.sink.csv.class", "org.apache.spark.metrics.sink.CsvSink",
        "spark.metrics.conf.executor.sink.csv.directory", folder.toString(),
        "spark.metrics.conf.executor.sink.csv.period", "1");
  }

  /**
   * The last values of Skua's counters and Spark's shuffle counters, by executor id and then by a
   * name such as {@code skua.fallbacks}.
   */
  static Map<String, Map<String, Long>> counters(Path folder, IntSupplier liveExecutors) {
    long second = Instant.now().getEpochSecond();
    Map<String, Map<String, Long>> counters = new TreeMap<>();
    await("a fresh report in " + folder)
        .atMost(Duration.ofMinutes(1))
        .until(() -> read(folder, second, counters) >= liveExecutors.getAsInt());
    return counters;
  }

  /** Reads the last samples, and returns how many executors took all theirs after that second. */
  private static int read(Path folder, long second, Map<String, Map<String, Long>> counters)
      throws IOException {
    Set<String> stale = new HashSet<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        Matcher name = FILE.matcher(file.getFileName().toString());
        if (name.matches()) {
          Map<String, Long> own = counters.computeIfAbsent(name.group(1), id -> new TreeMap<>());
          Matcher last = SAMPLE.matcher(Files.readString(file));
          boolean whole = last.find();
          if (whole) {
            own.put(name.group(2), Long.parseLong(last.group(2)));
          }
          if (!whole || Long.parseLong(last.group(1)) <= second) {
            stale.add(name.group(1));
          }
        }
      }
    }
    return counters.size() - stale.size();
  }
}
