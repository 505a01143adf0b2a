package io.skua.it.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Jars for the slow tests, copied into the user's cache on first use. */
public final class Maven {
  private static final String PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:";

  private Maven() {}

  static Path sparkHome(String version, String scalaVersion)
      throws IOException, InterruptedException {
    String pom = Build.file("integration-tests/src/test/resources/spark-jars.xml").toString();
    return copy(
        "spark-jars-" + version + "-" + scalaVersion,
        List.of(
            PLUGIN + "copy-dependencies",
            "-f",
            pom,
            "-Dspark=" + version,
            "-Dscala=" + scalaVersion));
  }

  /** A class path entry for one artifact, without its dependencies. */
  public static Path jar(String coordinates) throws IOException, InterruptedException {
    return copy(
            coordinates.replace(':', '-'), List.of(PLUGIN + "copy", "-Dartifact=" + coordinates))
        .resolve("jars/*");
  }

  private static synchronized Path copy(String name, List<String> goal)
      throws IOException, InterruptedException {
    Path home = CondaForge.cache().resolve(name);
    if (!Files.exists(home.resolve("jars"))) {
      Path partial = home.resolve("partial");
      List<String> command = new ArrayList<>(List.of("mvn", "-B", "-q"));
      command.addAll(goal);
      command.add("-DoutputDirectory=" + partial);
      Command.output(Duration.ofMinutes(8), command);
      Files.move(partial, home.resolve("jars"));
    }
    return home;
  }

  /** Makes a repository of links to the local one, while no download changes that. */
  static synchronized void linkRepository(Path links) throws IOException, InterruptedException {
    String local = Build.property("localRepository");
    Command.output(
        Duration.ofMinutes(8),
        List.of("cp", "--recursive", "--symbolic-link", local, links.toString()));
  }
}
