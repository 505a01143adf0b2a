package io.skua.it.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** An installation of Spark. */
public record Spark(String name, String version, String scalaVersion, Path home) {
  private static final String SUBMIT_SCRIPT = "bin/spark-submit";

  /** The jars that the build takes from Maven. They come with no scripts and no Python. */
  public static Spark fromMaven() {
    String version = Build.property("spark.version");
    return new Spark("maven-" + version, version, "2.13", Build.file("cli/target/spark-home"));
  }

  /** The jars of another release, for slow tests. */
  public static Spark fromMaven(String version, String scalaVersion)
      throws IOException, InterruptedException {
    return new Spark(
        "maven-" + version + "-" + scalaVersion,
        version,
        scalaVersion,
        Maven.sparkHome(version, scalaVersion));
  }

  /** A whole distribution, for slow tests. Skips the test where it can't be installed. */
  public static Spark distribution(String version) throws IOException, InterruptedException {
    return new Spark(
        "spark-" + version,
        version,
        version.startsWith("3.") ? "2.12" : "2.13",
        CondaForge.sparkHome(version));
  }

  /** The distribution within {@link CondaForge#pythonWithSpark}. */
  public static Spark withPython(String version) throws IOException, InterruptedException {
    Path home = CondaForge.pythonWithSpark(version).resolve("lib/python3.12/site-packages/pyspark");
    return new Spark("python-" + version, version, "2.13", home);
  }

  /** The one that the tests use for a line of releases. */
  public static Spark ofRelease(String line) throws IOException, InterruptedException {
    return switch (line) {
      case "3.5" -> distribution("3.5.5");
      case "4.1" -> fromMaven();
      default -> fromMaven(line + ".0", "2.13");
    };
  }

  /** The same Spark without the jars of Spark SQL. */
  public Spark withoutSql() throws IOException {
    Path folder = Build.file("integration-tests/target").resolve(name + "-core");
    FileUtils.deleteDirectory(folder.toFile());
    Path jars = Files.createDirectories(folder.resolve("jars"));
    try (Stream<Path> all = Files.list(home.resolve("jars"))) {
      for (Path jar : all.toList()) {
        if (!jar.getFileName().toString().matches("spark-(sql|catalyst).*")) {
          Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
        }
      }
    }
    return new Spark(name + "-core", version, scalaVersion, folder);
  }

  /** Spark 3 builds an executor's shuffle manager before it has fetched {@code --jars}. */
  boolean needsPluginOnClassPath() {
    return version.startsWith("3.");
  }

  /** Makes a {@code SPARK_HOME} of links, since workers write into theirs. */
  void linkInto(Path privateHome) throws IOException {
    for (String folder : List.of("bin", "jars", "python")) {
      if (Files.exists(home.resolve(folder))) {
        Files.createSymbolicLink(privateHome.resolve(folder), home.resolve(folder));
      }
    }
  }

  boolean isDistribution() {
    return Files.exists(home.resolve(SUBMIT_SCRIPT));
  }

  List<String> submitCommand(List<Path> moreClassPath) {
    // It is the script that applies spark.driver.extraClassPath.
    return isDistribution()
        ? List.of(home.resolve(SUBMIT_SCRIPT).toString())
        : javaCommand(moreClassPath, List.of("org.apache.spark.deploy.SparkSubmit"));
  }

  /** All of them, as one entry of a class path. */
  String jars() {
    return home.resolve("jars/*").toString();
  }

  /** Runs a class from Spark's jars or from further ones. */
  List<String> javaCommand(List<Path> moreClassPath, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Build.jdkTool("java").toString());
    command.addAll(List.of(Build.property("spark.jvm.options").trim().split("\\s+")));
    StringBuilder classPath = new StringBuilder(jars());
    moreClassPath.forEach(entry -> classPath.append(':').append(entry));
    command.addAll(List.of("-Xmx1g", "-cp", classPath.toString()));
    command.addAll(arguments);
    return command;
  }
}
