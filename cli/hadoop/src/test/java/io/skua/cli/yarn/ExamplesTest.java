package io.skua.cli.yarn;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.skua.hadoop.config.SkuaConf;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.terasort.TeraValidate;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Hadoop's own example jobs, on two NodeManagers set up by the files in {@code conf/}. */
final class ExamplesTest {
  private static final Map<String, String> PLAIN = Map.of();

  private static final long ROWS = 700_000;

  enum Cluster {
    AS_SHIPPED("stock"),
    SHM("shm"),
    UCX_UNUSABLE("tcp"),
    PLAIN_HANDLERS("stock"),
    ONE_OF_EACH("shm", "stock");

    @SuppressWarnings("ImmutableEnumChecker")
    final List<String> paths;

    Cluster(String... paths) {
      this.paths = List.of(paths);
    }
  }

  private static Tera rows;

  @TempDir static Path shared;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @ParameterizedTest
  @EnumSource
  @Tag("slow")
  void teraSortValidatesAndWordCountCounts(Cluster kind) throws Exception {
    assumeTrue(
        Boolean.getBoolean("skua.isolated"),
        "Hadoop's handler listens on every address, so this test needs a network namespace");
    boolean asShipped = kind == Cluster.AS_SHIPPED;
    Map<String, String> job =
        asShipped ? Examples.job() : Examples.withSharedMemory(Examples.job());
    Map<String, String> node =
        asShipped ? Examples.nodeManager() : Contender.SKUA_SHM.nodeManagerSettings();
    if (!asShipped) {
      job.put("mapreduce.shuffle.skua.startBytes", "0");
      // So that a reducer waits for UCX to start, however busy the machine is.
      job.put("mapreduce.shuffle.skua.timeout", "10m");
    }
    if (kind == Cluster.UCX_UNUSABLE) {
      job.put("mapreduce.reduce.env.UCX_TLS", "no_such_transport");
    }
    List<Map<String, String>> nodes =
        List.of(
            withQuickJvms(kind == Cluster.PLAIN_HANDLERS ? PLAIN : node),
            withQuickJvms(!asShipped && kind.paths.contains("stock") ? PLAIN : node));
    try (MiniCluster cluster = new MiniCluster(folder.resolve("cluster"), nodes)) {
      if (rows == null) {
        rows = Tera.generate(cluster, shared.resolve("rows"), ROWS, 4);
      }
      History sort = rows.run(cluster, job, 2, folder.resolve("sorted"));
      assertThat(paths(sort)).containsExactlyInAnyOrderElementsOf(kind.paths);
      assertThat(count(sort, TaskCounter.REDUCE_OUTPUT_RECORDS)).isEqualTo(ROWS);
      assertThat(count(sort, TaskCounter.REDUCE_SHUFFLE_BYTES))
          .isEqualTo(count(sort, TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES));

      assertValid(cluster, job, kind);
      assertCountsWords(cluster, job, kind);
    }
  }

  /** Starting is most of a task's work here. The tests in one JVM verify the same classes. */
  static Map<String, String> withQuickJvms(Map<String, String> node) {
    Map<String, String> settings = new HashMap<>(node);
    settings.put(
        "yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS",
        System.getProperty("skua.test.briefJvm")
            + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote");
    return settings;
  }

  private void assertValid(MiniCluster cluster, Map<String, String> job, Cluster kind)
      throws Exception {
    Path report = folder.resolve("report");
    History validate =
        cluster.run(
            new TeraValidate(), job, folder.resolve("sorted").toString(), report.toString());
    // It lists any misordered keys beside the checksum, which is that of TeraGen's rows.
    assertThat(report.resolve("part-r-00000")).hasContent("checksum\t" + checksumOfRows());
    assertShortJobTook(validate, kind);
  }

  /** As TeraGen and TeraValidate reckon it: the sum of each row's CRC. */
  private static String checksumOfRows() throws Exception {
    long sum = 0;
    for (String part : List.of("part-m-00000", "part-m-00001")) {
      byte[] bytes = Files.readAllBytes(rows.input().resolve(part));
      for (int row = 0; row < bytes.length; row += 100) {
        CRC32 crc = new CRC32();
        crc.update(bytes, row, 100);
        sum += crc.getValue();
      }
    }
    return Long.toHexString(sum);
  }

  private void assertCountsWords(MiniCluster cluster, Map<String, String> job, Cluster kind)
      throws Exception {
    List<String> expected = writeWords(folder.resolve("words"));
    Map<String, String> settings = new HashMap<>(job);
    settings.put("mapreduce.map.output.compress", "true");
    settings.put("mapreduce.job.encrypted-intermediate-data", "true");
    Path counts = folder.resolve("counts");

    History count = words().run(cluster, settings, 1, counts);

    assertThat(Files.readAllLines(counts.resolve("part-r-00000"))).isEqualTo(expected);
    assertThat(count(count, TaskCounter.REDUCE_INPUT_RECORDS)).as("combined").isEqualTo(3 * 3000);
    assertShortJobTook(count, kind);
  }

  private static void assertShortJobTook(History job, Cluster kind) {
    if (kind == Cluster.ONE_OF_EACH) {
      // A few short maps may all land on one host.
      assertThat(paths(job)).isNotEmpty().isSubsetOf(kind.paths);
    } else {
      assertThat(paths(job)).isEqualTo(kind.paths);
    }
  }

  @Test
  void aLocalJobCountsWords() throws Exception {
    List<String> expected = writeWords(folder.resolve("words"));
    JobConf conf = new JobConf();
    Examples.job().forEach(conf::set);
    conf.set("hadoop.tmp.dir", folder.resolve("tmp").toString());
    conf.set("mapreduce.jobtracker.staging.root.dir", folder.resolve("staging").toString());
    conf.setInt("mapreduce.client.completion.pollinterval", 100);
    String[] arguments = {folder.resolve("counts").toString()};

    assertThat(ToolRunner.run(conf, words().tool(), arguments)).isZero();

    assertThat(Files.readAllLines(folder.resolve("counts/part-r-00000"))).isEqualTo(expected);
  }

  @Test
  void theExamplesHaveNoUnknownKeyAndLeaveUcxOff() {
    Configuration conf = new Configuration(false);
    Examples.nodeManager().forEach(conf::set);
    Examples.job().forEach(conf::set);

    assertThat(SkuaConf.warnings(conf)).isEmpty();
    assertThat(SkuaConf.ofJob(conf).transport().ucx().enabled()).isFalse();
  }

  @Test
  void theBenchmarkGivesUcxNoDeviceButLoopback() {
    for (Map<String, String> settings :
        List.of(Contender.SKUA_SHM.nodeManagerSettings(), Contender.SKUA_SHM.jobSettings(1))) {
      Configuration conf = new Configuration(false);
      settings.forEach(conf::set);

      assertThat(SkuaConf.ofJob(conf).transport().ucx())
          .extracting("whyOff", "allowTcp", "devices")
          .containsExactly("", false, "lo");
    }
  }

  /** Writes three files, and returns the lines that counting them must give. */
  private static List<String> writeWords(Path input) throws Exception {
    Random random = new Random(7);
    List<String> all = new ArrayList<>();
    for (int file = 0; file < 3; file++) {
      List<String> words = random.ints(50_000, 1000, 4000).mapToObj(n -> "w" + n).toList();
      Files.write(Files.createDirectories(input).resolve("file" + file), words);
      all.addAll(words);
    }
    return all.stream().collect(groupingBy(identity(), counting())).entrySet().stream()
        .map(entry -> entry.getKey() + "\t" + entry.getValue())
        .sorted()
        .toList();
  }

  private static List<String> paths(History job) {
    Map<String, Long> bytes = job.bytesByPath();
    return bytes.keySet().stream().filter(path -> bytes.get(path) > 0).toList();
  }

  private static long count(History job, TaskCounter counter) {
    return job.counters().findCounter(counter).getValue();
  }

  private Lines words() {
    return new Lines(folder.resolve("words"), Lines::wordCount);
  }
}
