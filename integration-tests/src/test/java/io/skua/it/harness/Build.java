package io.skua.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Objects;

/** Where Maven put things. */
public final class Build {
  private Build() {}

  /** A file or folder that must exist, by its path from the repository's root. */
  public static Path file(String path) {
    Path file = Path.of(property("skua.root"), path);
    assertThat(file).as("a product of \"mvn verify\" in the repository's root").exists();
    return file;
  }

  public static Path pluginJar() {
    return file("shuffle-plugin/spark/target/skua-spark-" + property("skua.version") + ".jar");
  }

  public static Path applicationJar() {
    return file(
        "integration-tests/target/skua-integration-tests-" + property("skua.version") + ".jar");
  }

  public static Path jdkTool(String name) {
    return Path.of(property("java.home"), "bin", name);
  }

  /** The options for a JVM that ends too soon to repay its usual compiler and collector. */
  public static String briefJvm() {
    return property("skua.test.briefJvm");
  }

  public static String property(String name) {
    return Objects.requireNonNull(
        System.getProperty(name), name + " is unset: run the tests with Maven");
  }
}
