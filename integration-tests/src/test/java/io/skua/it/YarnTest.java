package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Build;
import io.skua.it.harness.Maven;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Service;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Spark on a real ResourceManager and NodeManager, which kills a container that outgrows its size.
 */
@Tag("slow")
class YarnTest {
  private static final String SERVER = "org.apache.hadoop.yarn.server.";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"4.1.2, 0", "4.1.2, 256", "3.5.5, 256"})
  void executorsFitTheDefaultMemoryOverheadWithTheArenaAdded(String version, int arenaMib)
      throws Exception {
    Spark spark = Spark.distribution(version);
    writeYarnSite(
        Map.of(
            "yarn.resourcemanager.hostname", "127.0.0.1",
            "yarn.resourcemanager.scheduler.class",
                SERVER + "resourcemanager.scheduler.fifo.FifoScheduler",
            // A container would otherwise be rounded up to 2 GiB.
            "yarn.scheduler.minimum-allocation-mb", "64",
            "yarn.nodemanager.hostname", "127.0.0.1",
            "yarn.nodemanager.local-dirs", folder.resolve("local").toString(),
            "yarn.nodemanager.log-dirs", "${user.dir}/spark-home/containers",
            "yarn.nodemanager.pmem-check-enabled", "true",
            "yarn.nodemanager.container-monitor.interval-ms", "200",
            // Any JVM reserves more address space than this check allows.
            "yarn.nodemanager.vmem-check-enabled", "false",
            "yarn.nodemanager.disk-health-checker.enable", "false"));
    List<Path> classPath =
        List.of(
            folder,
            Maven.jar("org.apache.hadoop:hadoop-client-minicluster:3.4.2"),
            Maven.jar("org.bouncycastle:bcprov-jdk18on:1.80"),
            Maven.jar("org.bouncycastle:bcpkix-jdk18on:1.80"),
            Maven.jar("org.bouncycastle:bcutil-jdk18on:1.80"),
            Maven.jar("javax.xml.bind:jaxb-api:2.2.11"),
            Maven.jar("javax.activation:activation:1.1.1"));

    Outcome outcome =
        Submission.skua("yarn-" + arenaMib, spark)
            .arena(arenaMib + "m")
            .with(daemon("resourcemanager.ResourceManager", "Transitioned to active", classPath))
            .with(daemon("nodemanager.NodeManager", "Registered with ResourceManager", classPath))
            .withoutClassArchive()
            .env("YARN_CONF_DIR", folder)
            .conf("spark.master", "yarn")
            .conf("spark.yarn.jars", "local:" + spark.home() + "/jars/*")
            .conf("spark.yarn.stagingDir", folder.resolve("staging"))
            .conf("spark.yarn.appMasterEnv.SPARK_LOCAL_IP", "127.0.0.1")
            // With the whole heap resident, only the overhead is left for Skua.
            .conf("spark.executor.extraJavaOptions", "-Xms1g -XX:+AlwaysPreTouch")
            .run();

    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("shm");
    assertThat(outcome.driverLog())
        .contains("including 384 MB overhead")
        .doesNotContain("beyond the 'PHYSICAL' memory limit");
    assertThat(
            Build.file("integration-tests/target/runs/" + spark.name() + "-yarn-" + arenaMib)
                .resolve("resourcemanager.ResourceManager.log"))
        .content()
        .contains("capacity <memory:%d,".formatted(1024 + 384 + arenaMib));
  }

  private static Service daemon(String main, String readyLine, List<Path> classPath) {
    // Spark's jars turn logging up only for a process that runs Spark.
    Spark newer = Spark.fromMaven();
    // The daemons need the Hadoop that their jar is for, which Spark 3.5 does not have.
    return Service.java(
            main,
            readyLine,
            classPath,
            List.of("-Dorg.apache.logging.log4j.level=INFO", SERVER + main))
        .on(newer);
  }

  private void writeYarnSite(Map<String, String> settings) throws Exception {
    Configuration site = new Configuration(false);
    settings.forEach(site::set);
    // ResourceManagers that run at once would otherwise share a folder in /tmp.
    site.set("yarn.node-attribute.fs-store.root-dir", folder.resolve("attributes").toString());
    try (Writer file = Files.newBufferedWriter(folder.resolve("yarn-site.xml"))) {
      site.writeXml(file);
    }
  }
}
