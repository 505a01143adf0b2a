package io.skua.it.harness;

import io.skua.it.harness.Submission.Language;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Spark's classes, parsed and verified once for all the applications of a test run, since loading
 * them is much of what a short one costs. Skua's own classes load as they do for a user.
 */
final class ClassArchive {
  private static final String LIST_SUFFIX = ".classes";

  /** Makes each JVM of a run list the classes that it loads, in its working folder. */
  static final String LISTING = "-XX:DumpLoadedClassList=%p" + LIST_SUFFIX;

  /** Only the slow tests start enough applications to repay the making of an archive. */
  private static final boolean WANTED = Boolean.getBoolean("skua.test.classArchive");

  private static final Memo<Spark, Path> ARCHIVES = new Memo<>();

  private ClassArchive() {}

  /** Whether enough tests run this Spark. */
  static boolean isKeptFor(Spark spark) {
    return WANTED && (spark.isDistribution() || spark.equals(Spark.fromMaven()));
  }

  /**
   * An archive that stays at its own address is mapped as it is, and not rewritten page by page.
   */
  static String options(Spark spark) throws IOException, InterruptedException {
    return "'-XX:SharedArchiveFile=%s' -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0"
        .formatted(ARCHIVES.get(spark, () -> make(spark)));
  }

  private static Path make(Spark spark) throws IOException, InterruptedException {
    String name = spark.name() + "-java-" + Runtime.version();
    Path folder = Build.file("integration-tests/target");
    Path archive = folder.resolve(name + ".jsa");
    if (archive.toFile().lastModified() > spark.home().resolve("jars").toFile().lastModified()) {
      return archive;
    }
    Path classes = Files.write(folder.resolve(name + LIST_SUFFIX), classesOfTheReference(spark));
    Command.output(
        Duration.ofMinutes(8),
        List.of(
            Build.jdkTool("java").toString(),
            "-Xshare:dump",
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:SharedClassListFile=" + classes,
            "-XX:SharedArchiveFile=" + archive,
            "-cp",
            spark.jars()));
    return archive;
  }

  private static Set<String> classesOfTheReference(Spark spark)
      throws IOException, InterruptedException {
    Set<String> classes = new LinkedHashSet<>();
    Spark alike = spark.version().equals(Spark.fromMaven().version()) ? Spark.fromMaven() : spark;
    Path reference = Reference.of(alike, Language.JAVA).folder();
    for (Path list : RunDirectory.find(reference, file -> file.toString().endsWith(LIST_SUFFIX))) {
      // Newer JDKs number the lines of each list, and add the classes of other loaders.
      Files.readAllLines(list).stream()
          .filter(line -> !line.contains(" source: "))
          .forEach(line -> classes.add(line.replaceFirst(" id: \\d+$", "")));
    }
    return classes;
  }
}
