package io.skua.cli.yarn;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** The settings of the examples in {@code conf/}, which are what turns Skua on here too. */
final class Examples {
  private Examples() {}

  static Map<String, String> nodeManager() {
    return read("yarn-site.xml");
  }

  static Map<String, String> job() {
    return read("mapred-site.xml");
  }

  /**
   * Adds what a cluster of one user on one host needs for shared memory. With loopback as its only
   * device, UCX opens no RDMA card, so no other host is trusted.
   */
  static Map<String, String> withSharedMemory(Map<String, String> example) {
    Map<String, String> settings = new HashMap<>(example);
    settings.put("mapreduce.shuffle.skua.trustedFabric", "true");
    settings.put("mapreduce.shuffle.skua.devices", "lo");
    return settings;
  }

  private static Map<String, String> read(String name) {
    Configuration file = new Configuration(false);
    file.addResource(
        new org.apache.hadoop.fs.Path(
            Path.of(System.getProperty("skua.root"), "conf", name).toString()));
    Map<String, String> settings = new HashMap<>();
    file.forEach(entry -> settings.put(entry.getKey(), entry.getValue()));
    return settings;
  }
}
