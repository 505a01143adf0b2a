package io.skua.cli.yarn;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.service.ServiceOperations;
import org.apache.hadoop.util.ExitUtil;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * A ResourceManager and NodeManagers in this process, on loopback and the local file system. Each
 * task is a JVM of its own, and each NodeManager runs one task at a time. Hadoop's own mini cluster
 * would give every NodeManager the stock handler.
 */
final class MiniCluster implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final int TASK_MIB = 2048;
  private static final int MASTER_MIB = 1024;

  private final Path folder;
  private final Deque<Service> daemons = new ArrayDeque<>();
  private int jobs;

  /** Starts a NodeManager for each set of settings. */
  MiniCluster(Path folder, List<Map<String, String>> nodes) throws IOException {
    this.folder = Files.createDirectories(folder).toAbsolutePath();
    DefaultMetricsSystem.setMiniClusterMode(true);
    ExitUtil.disableSystemExit();
    try {
      start(new ResourceManager(), common());
      for (int i = 0; i < nodes.size(); i++) {
        Configuration conf = node(this.folder.resolve("node" + i));
        nodes.get(i).forEach(conf::set);
        start(new NodeManager(), conf);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private synchronized void start(Service daemon, Configuration conf) {
    daemons.push(daemon);
    daemon.init(conf);
    daemon.start();
  }

  private Configuration common() {
    Configuration conf = new YarnConfiguration();
    conf.set("hadoop.tmp.dir", folder.resolve("tmp").toString());
    // By default, all of a user's ResourceManagers rewrite the same files in /tmp.
    conf.set(
        YarnConfiguration.FS_NODE_ATTRIBUTE_STORE_ROOT_DIR,
        folder.resolve("attributes").toString());
    conf.set(YarnConfiguration.RM_HOSTNAME, HOST);
    conf.set(
        YarnConfiguration.RM_SCHEDULER,
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler");
    conf.setInt(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, 100);
    // A first call may go by a connection to the last cluster, and would be repeated after 30 s.
    conf.setInt(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 200);
    return conf;
  }

  private Configuration node(Path home) {
    Configuration conf = common();
    conf.set(YarnConfiguration.NM_ADDRESS, HOST + ":0");
    conf.set(YarnConfiguration.NM_LOCALIZER_ADDRESS, HOST + ":0");
    conf.set(YarnConfiguration.NM_WEBAPP_ADDRESS, HOST + ":0");
    conf.set(YarnConfiguration.NM_BIND_HOST, HOST);
    conf.set(YarnConfiguration.NM_LOCAL_DIRS, home.resolve("local").toString());
    conf.set(YarnConfiguration.NM_LOG_DIRS, home.resolve("logs").toString());
    LogKeeper.install(conf);
    conf.setInt(YarnConfiguration.NM_PMEM_MB, TASK_MIB + MASTER_MIB);
    // Any JVM reserves more address space than this check allows.
    conf.setBoolean(YarnConfiguration.NM_VMEM_CHECK_ENABLED, false);
    conf.setBoolean(YarnConfiguration.NM_DISK_HEALTH_CHECK_ENABLE, false);
    conf.set(YarnConfiguration.NM_AUX_SERVICES, "mapreduce_shuffle");
    conf.set(
        "yarn.nodemanager.aux-services.mapreduce_shuffle.class",
        "org.apache.hadoop.mapred.ShuffleHandler");
    conf.setInt("mapreduce.shuffle.port", 0);
    return conf;
  }

  /** Runs a tool that submits one job, and returns that job's history. */
  History run(Tool tool, Map<String, String> settings, String... arguments) throws Exception {
    Path home = folder.resolve("job" + jobs++);
    JobConf conf = job(home);
    settings.forEach(conf::set);
    int status = ToolRunner.run(conf, tool, arguments);
    if (status != 0) {
      throw new IOException(tool.getClass().getSimpleName() + " failed. Its logs are in " + folder);
    }
    return History.in(home.resolve("history"));
  }

  private JobConf job(Path home) {
    JobConf conf = new JobConf(common());
    conf.set("mapreduce.framework.name", "yarn");
    conf.set("yarn.app.mapreduce.am.staging-dir", home.resolve("staging").toString());
    conf.set("mapreduce.jobhistory.intermediate-done-dir", home.resolve("history").toString());
    // With no history server, a client learns the outcome from the ResourceManager.
    conf.set("mapreduce.jobhistory.address", "");
    conf.set(
        "mapreduce.application.classpath",
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(",")));
    conf.setInt("yarn.app.mapreduce.am.resource.mb", MASTER_MIB);
    conf.set(
        "yarn.app.mapreduce.am.command-opts",
        "-Xmx320m -XX:TieredStopAtLevel=1 --add-opens=java.base/java.lang=ALL-UNNAMED");
    conf.setInt("mapreduce.map.memory.mb", TASK_MIB);
    conf.setInt("mapreduce.reduce.memory.mb", TASK_MIB);
    conf.setInt("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
    conf.setInt("mapreduce.client.completion.pollinterval", 200);
    // A reducer that started early would take a map's place, and its copy phase would be a wait.
    conf.setInt("mapreduce.job.reduce.slowstart.completedmaps", 1);
    conf.setSpeculativeExecution(false);
    // A failed attempt would otherwise go unseen.
    conf.setMaxMapAttempts(1);
    conf.setMaxReduceAttempts(1);
    return conf;
  }

  /** Stops the daemons, and with them every task. */
  @Override
  public synchronized void close() {
    while (!daemons.isEmpty()) {
      ServiceOperations.stopQuietly(daemons.pop());
    }
  }
}
