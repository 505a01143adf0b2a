package io.skua.spark.config;

import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/**
 * Features of Spark that limit what Skua may do. Each answer is the setting that is responsible.
 */
public final class SparkFeatures {
  private static final String IO_PLUGIN = "spark.shuffle.sort.io.plugin.class";
  private static final String LOCAL_DISK_IO =
      "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";

  private SparkFeatures() {}

  /** Skua does not encrypt, and knows only the standard files and fetch protocol. */
  public static Optional<String> needsStockShuffle(SparkConf conf) {
    String plugin = SparkSettings.value(conf, IO_PLUGIN, String.class).orElseThrow().strip();
    if (!plugin.equals(LOCAL_DISK_IO)) {
      return Optional.of(IO_PLUGIN + "=" + plugin);
    }
    return firstOn(
        conf,
        "spark.network.crypto.enabled",
        "spark.authenticate.enableSaslEncryption",
        "spark.network.sasl.serverAlwaysEncrypt",
        "spark.ssl.rpc.enabled",
        "spark.shuffle.push.enabled",
        "spark.shuffle.useOldFetchProtocol");
  }

  /** Outputs must then be in files before their task commits, so there is no arena. */
  public static Optional<String> otherReaderOfFiles(SparkConf conf) {
    return firstOn(conf, "spark.shuffle.service.enabled", "spark.storage.decommission.enabled");
  }

  static boolean runsInContainers(SparkConf conf) {
    return conf.get("spark.master", "").startsWith("yarn") || runsOnKubernetes(conf);
  }

  static boolean runsOnKubernetes(SparkConf conf) {
    return conf.get("spark.master", "").startsWith("k8s");
  }

  private static Optional<String> firstOn(SparkConf conf, String... keys) {
    return Stream.of(keys)
        .filter(key -> SparkSettings.flag(conf, key))
        .findFirst()
        .map(key -> key + "=true");
  }
}
