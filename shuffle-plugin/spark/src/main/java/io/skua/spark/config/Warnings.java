package io.skua.spark.config;

import io.skua.transport.config.Setting;
import io.skua.transport.memory.MemoryKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Tuple2;

/** What a user should hear about a configuration that is valid, but probably not what was meant. */
public final class Warnings {
  /** Spark's least overhead, which a stock executor and Skua's transfer pools fit in together. */
  private static final long BASE_OVERHEAD_MIB = 384;

  private Warnings() {}

  public static List<String> about(SparkConf conf) {
    List<String> warnings = new ArrayList<>();
    for (Tuple2<String, String> entry : conf.getAll()) {
      unknownKey(entry._1()).ifPresent(warnings::add);
    }
    Optional<String> stock =
        SkuaConf.isEnabled(conf)
            ? SparkFeatures.needsStockShuffle(conf)
            : Optional.of(SkuaConf.ENABLED.key() + "=false");
    if (stock.isPresent()) {
      warnings.add("Skua leaves every shuffle to stock Spark. Reason: " + stock.get() + ".");
      return warnings;
    }
    Setting.Source settings = SparkSettings.substituted(conf);
    long arenaBytes = SkuaConf.MEMORY.read(settings);
    Optional<String> files = SparkFeatures.otherReaderOfFiles(conf);
    if (files.isEmpty() && SkuaConf.MEMORY_TYPE.read(settings) != MemoryKind.HOST) {
      if (arenaBytes == 0) {
        warnings.add(
            "%s has no effect until %s gives the arena a size."
                .formatted(SkuaConf.MEMORY_TYPE.key(), SkuaConf.MEMORY.key()));
      }
    } else if (files.isEmpty()) {
      smallOverhead(conf, arenaBytes).ifPresent(warnings::add);
    } else if (arenaBytes > 0 || SkuaConf.OFF_HEAP_FRACTION.read(settings) > 0) {
      warnings.add("Skua uses no arena, since " + files.get() + " needs map outputs in files.");
    }
    return warnings;
  }

  static Optional<String> unknownKey(String key) {
    return SkuaConf.COMMON.unknownKey(key, SkuaConf.SETTINGS, Warnings::distance);
  }

  private static int distance(String one, String other) {
    return UTF8String.fromString(one).levenshteinDistance(UTF8String.fromString(other));
  }

  private static Optional<String> smallOverhead(SparkConf conf, long arenaBytes) {
    if (arenaBytes == 0 || !SparkFeatures.runsInContainers(conf)) {
      return Optional.empty();
    }
    long byDefault =
        Math.max(
            mebibytes(conf, "spark.executor.minMemoryOverhead").orElse(BASE_OVERHEAD_MIB),
            (long) (overheadFactor(conf) * mebibytes(conf, "spark.executor.memory").orElseThrow()));
    long overhead = mebibytes(conf, "spark.executor.memoryOverhead").orElse(byDefault);
    long needed = BASE_OVERHEAD_MIB + (arenaBytes >> 20);
    return overhead >= needed
        ? Optional.empty()
        : Optional.of(
            ("An executor's memory overhead of %d MiB does not cover %s, so its container may be"
                    + " killed. Set spark.executor.memoryOverhead=%dm.")
                .formatted(
                    overhead,
                    SkuaConf.MEMORY.key(),
                    Math.max(BASE_OVERHEAD_MIB, byDefault) + (arenaBytes >> 20)));
  }

  /** Kubernetes has an older setting, whose entry is in a jar that may not be there. */
  private static double overheadFactor(SparkConf conf) {
    String key = "spark.executor.memoryOverheadFactor";
    String older = "spark.kubernetes.memoryOverheadFactor";
    return SparkFeatures.runsOnKubernetes(conf) && !conf.contains(key) && conf.contains(older)
        ? Double.parseDouble(conf.getWithSubstitution(older).get())
        : SparkSettings.value(conf, key, Double.class).orElseThrow();
  }

  private static Optional<Long> mebibytes(SparkConf conf, String key) {
    return SparkSettings.value(conf, key, Long.class);
  }
}
