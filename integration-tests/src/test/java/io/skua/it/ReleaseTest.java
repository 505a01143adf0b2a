package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Browser;
import io.skua.it.harness.Build;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Release;
import io.skua.it.harness.Sandbox;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code bin/release} builds, used outside the checkout. */
@Tag("slow")
@Timeout(1260)
@Order(1)
class ReleaseTest {
  @TempDir static Path folder;
  private static Release release;

  @BeforeAll
  @Timeout(1260)
  static void build() throws Exception {
    release = Release.get();
  }

  @Test
  void theJarAloneRunsOnSharedMemoryAndLeavesNothingBehind() throws Exception {
    Outcome outcome = release.alone("release").run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("shm");
    assertThat(outcome.executorLogs()).contains("by shm " + Release.BUNDLED_UCX);
    assertThat(outcome.leftoverFiles()).isEmpty();
  }

  @Test
  void packagesFindsItInTheLocalRepositoryAndTheSitesUcxIsPreferred() throws Exception {
    Outcome outcome =
        Submission.stock("release-packages", Spark.fromMaven())
            .conf("spark.shuffle.manager", "io.skua.spark.SkuaShuffleManager")
            .conf("spark.jars.packages", "io.skua:skua-spark:" + Release.VERSION)
            .prepare(sandbox -> sandbox.run("ln", "-s", release.folder().toString(), "home/.m2"))
            .only("largeBlocks")
            .run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("shm");
    assertThat(outcome.executorLogs()).doesNotContain(Release.BUNDLED_UCX);
    assertThat(outcome.driverLog())
        .as("Ivy's report")
        .contains("found io.skua#skua-spark")
        .doesNotContain("problems summary");
  }

  @Test
  void aNoexecTemporaryFolderIsAReasonForTcp() throws Exception {
    Outcome outcome =
        release
            .alone("release-noexec")
            // Spark itself cannot run without unpacking Zstandard somewhere.
            .env("JDK_JAVA_OPTIONS", "'-DZstdTempFolder=" + folder + "'")
            .prepare(sandbox -> sandbox.run("mount", "-t", "tmpfs", "-onoexec", "tmpfs", "tmp"))
            .run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("tcp");
    assertThat(outcome.executorLogs()).contains("java.io.tmpdir that is writable and not mounted");
  }

  @Test
  void doctorsThatStartAtOnceAllFindSharedMemory(@TempDir Path temporary) throws Exception {
    try (Sandbox sandbox = Sandbox.open(folder)) {
      sandbox.hideUcx();
      String output =
          sandbox.run(
              "env",
              "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=" + temporary,
              "sh",
              "-c",
              "seq 4 | xargs -P4 -I{} \"$0\" doctor --conf spark.shuffle.skua.require=shm",
              release.home().resolve("bin/skua").toString());

      assertThat(output.lines().filter(line -> line.contains(temporary + "/skua"))).hasSize(4);
      assertThat(temporary).isEmptyDirectory();
    }
  }

  /** The reducers of Hadoop's demo are too small to start UCX, so a benchmark requires it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          demo --scale 0.02                                                        | shm
          demo hadoop --scale 0.1                                                  | stock
          bench hadoop small --scale 0.1 --rounds 1 --contenders default,skua-shm  | shm
          """)
  void itsJobsRunWithNoUcxAndNoNetwork(String arguments, String path, @TempDir Path results)
      throws Exception {
    try (Sandbox sandbox = Sandbox.open(folder)) {
      sandbox.hideUcx();
      String command = "cd \"$1\" && _JAVA_OPTIONS=$2 \"$0\" " + arguments;
      assertThat(
              sandbox.run(
                  "sh",
                  "-c",
                  command,
                  release.home() + "/bin/skua",
                  results.toString(),
                  Build.briefJvm()))
          .containsPattern(path + ": [1-9]");
    }
  }

  @Test
  void adviseTurnsAStockApplicationsLogIntoAPage(@TempDir Path results) throws Exception {
    Browser.assumeAvailable();
    String name = "<img id=planted>";
    Path logs = Files.createDirectory(results.resolve("logs"));
    Submission.stock("release-advise", Spark.fromMaven())
        .conf("spark.app.name", name)
        .conf("spark.eventLog.enabled", true)
        .conf("spark.eventLog.dir", logs)
        .only("largeBlocks")
        .run();

    try (Sandbox sandbox = Sandbox.open(folder)) {
      sandbox.run(
          release.home() + "/bin/skua", "advise", logs.toString(), "--out", results.toString());
      Document page =
          new Browser(sandbox, results).open(results.resolve("advice.html").toUri().toString());

      assertThat(page.select("#applications tbody tr").text())
          .contains(name, "MiB", "not worth it");
      assertThat(page.select("#chart span")).hasSize(2);
      assertThat(page.select("#planted")).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "skua-spark, '', licenses/rdma-core",
    "skua-hadoop, '', licenses/ucx",
    "skua-spark, '', linux-aarch64/libskuaucp.so",
    "skua-spark, -sources, SkuaShuffleManager.java",
    "skua-spark, -javadoc, SkuaShuffleManager.html",
    "skua-hadoop, -sources, SkuaShuffleHandler.java",
    "skua-hadoop, -javadoc, SkuaShuffleHandler.html",
    "skua-transport, -javadoc, Exchange.html"
  })
  void artifactsComeWithLicencesSourcesAndJavadoc(String artifact, String suffix, String entry)
      throws IOException {
    try (ZipFile jar = new ZipFile(release.installed(artifact, suffix).toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName)).anyMatch(name -> name.contains(entry));
    }
  }
}
