package io.skua.it.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** What {@code bin/release --install} builds, made once for all the tests of a run. */
public record Release(Path folder) {
  public static final String VERSION = Build.property("skua.version");

  /** How a log names the UCX in its jars. */
  public static final String BUNDLED_UCX = "(UCX 1.22.";

  private static final Memo<String, Release> BUILT = new Memo<>();

  /** Skips the test where none can be built. */
  public static Release get() throws IOException, InterruptedException {
    Sandbox.assumeAvailable();
    Command.assumeOnPath("micromamba");
    return BUILT.get(VERSION, Release::build);
  }

  private static Release build() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("skua-release");
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(folder.toFile())));
    Release release = new Release(folder);
    // Links to what is already downloaded, so that the developer's own repository gets no Skua.
    Path repository = release.repository();
    Maven.linkRepository(repository);
    FileUtils.deleteDirectory(repository.resolve("io/skua").toFile());
    run(
        "env",
        "MAVEN_OPTS=-Dmaven.repo.local=" + repository,
        Build.file("bin/release"),
        "--install");

    Path unpacked = Files.createDirectory(release.home().getParent());
    run("tar", "-C", unpacked, "-xf", Build.file("target/skua-" + VERSION + ".tar.gz"));
    return release;
  }

  private static void run(Object... command) throws IOException, InterruptedException {
    Command.output(Duration.ofMinutes(20), Stream.of(command).map(Object::toString).toList());
  }

  private Path repository() {
    return folder.resolve("repository");
  }

  /** The unpacked archive. */
  public Path home() {
    return folder.resolve("a folder with spaces/skua-" + VERSION);
  }

  /** A jar in its Maven repository. */
  public Path installed(String artifact, String suffix) {
    return repository()
        .resolve("io/skua/%1$s/%2$s/%1$s-%2$s%3$s.jar".formatted(artifact, VERSION, suffix));
  }

  /** One job on the released jar, with the system's UCX out of sight. */
  public Submission alone(String name) {
    return Submission.skua(name, Spark.fromMaven())
        .conf("spark.jars", installed("skua-spark", ""))
        .prepare(Sandbox::hideUcx)
        .only("largeBlocks");
  }
}
