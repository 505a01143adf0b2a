package io.skua.cli.cluster;

import io.skua.cli.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Which Spark a home holds, and the Scala that it was built for. */
public record SparkRelease(String version, String scalaVersion) {
  private static final Pattern CORE_JAR = Pattern.compile("spark-core_([\\d.]+)-(.+)\\.jar");

  /** The benchmark's jobs are compiled against Spark 4.1, though the plugin is not. */
  void requireFitForBenchmark() {
    if (version.matches("([0-3]|4\\.0)\\..*")) {
      throw new CommandFailure(
          "the benchmark needs Spark 4.1 or later, not " + version + ". Change --spark-home");
    }
  }

  /** Reads both from the name of Spark's core jar. */
  public static SparkRelease in(Path sparkHome) throws IOException {
    try (Stream<Path> jars = Files.list(sparkHome.resolve("jars"))) {
      return jars.map(jar -> CORE_JAR.matcher(jar.getFileName().toString()))
          .filter(Matcher::matches)
          .map(name -> new SparkRelease(name.group(2), name.group(1)))
          .findFirst()
          .orElseThrow(() -> new CommandFailure(sparkHome + " has no spark-core jar in jars/"));
    }
  }
}
