package io.skua.spark.config;

import io.skua.transport.config.CommonSettings;
import io.skua.transport.config.Setting;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.config.TransportSettings.Buffers;
import io.skua.transport.memory.MemoryKind;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;

/**
 * Skua's settings, checked.
 *
 * @param arenaBytes 0 for no arena
 * @param arenaMemory where the arena is
 * @param arenaIsSparks whether the arena is taken out of Spark's own off-heap memory
 * @param port the first port to try, or 0 for any
 * @param required the slowest path that remote blocks may take
 * @param cores how many tasks this executor runs at once
 */
public record SkuaConf(
    long arenaBytes,
    MemoryKind arenaMemory,
    boolean arenaIsSparks,
    Compression compression,
    int port,
    TransferPath required,
    int cores,
    TransportSettings transport) {

  public static final String PREFIX = "spark.shuffle.skua.";

  static final Setting<Long> MEMORY =
      new Setting<>(
          PREFIX + "memory",
          "0",
          "0, or a whole number with a unit from 1m to 16t, such as 512m or 4g",
          JavaUtils::byteStringAsBytes,
          bytes -> bytes == 0 || (bytes >= 1 << 20 && bytes <= 16L << 40));
  static final Setting<MemoryKind> MEMORY_TYPE =
      new Setting<>(
          PREFIX + "memory.type", "host", "host, cuda or rocm", MemoryKind::named, any -> true);
  static final Setting<Double> OFF_HEAP_FRACTION =
      new Setting<>(
          PREFIX + "offHeapFraction",
          "0",
          "a number from 0 to 0.5",
          Double::valueOf,
          fraction -> fraction >= 0 && fraction <= 0.5);
  private static final Setting<Compression> COMPRESS =
      new Setting<>(
          PREFIX + "compress",
          "auto",
          "auto, always or never",
          text -> Compression.valueOf(text.toUpperCase(Locale.ROOT)),
          any -> true);
  static final CommonSettings COMMON = new CommonSettings(PREFIX, JavaUtils::timeStringAsSec);

  static final List<Setting<?>> SETTINGS =
      Stream.concat(
              Stream.of(MEMORY, MEMORY_TYPE, OFF_HEAP_FRACTION, COMPRESS), COMMON.all().stream())
          .toList();

  /** Throws {@link IllegalArgumentException} for a bad value. */
  public static SkuaConf read(SparkConf conf) {
    long own = MEMORY.read(conf::get);
    long share = offHeapShare(conf, own);
    MemoryKind memory = MEMORY_TYPE.read(conf::get);
    if (memory != MemoryKind.HOST && share > 0) {
      throw new IllegalArgumentException(
          "Invalid value \"%s\" for %s: it must be host if %s is set. Size a GPU's arena with %s."
              .formatted(
                  conf.get(MEMORY_TYPE.key()),
                  MEMORY_TYPE.key(),
                  OFF_HEAP_FRACTION.key(),
                  MEMORY.key()));
    }
    long arenaBytes = SparkFeatures.otherReaderOfFiles(conf).isPresent() ? 0 : own + share;
    return new SkuaConf(
        arenaBytes,
        memory,
        share > 0,
        compression(conf),
        COMMON.port(conf::get),
        COMMON.required(conf::get, SparkFeatures.needsStockShuffle(conf)),
        Math.max(
            1,
            SparkSettings.number(
                conf, "spark.executor.cores", Runtime.getRuntime().availableProcessors())),
        COMMON.transport(
            conf::get, Access.GET, Buffers.DEFAULT, memory == MemoryKind.HOST ? arenaBytes : 0));
  }

  private static Compression compression(SparkConf conf) {
    Compression chosen = COMPRESS.read(conf::get);
    return chosen == Compression.AUTO && !SparkSettings.flag(conf, "spark.shuffle.compress", true)
        ? Compression.NEVER
        : chosen;
  }

  private static long offHeapShare(SparkConf conf, long own) {
    double fraction = OFF_HEAP_FRACTION.read(conf::get);
    if (fraction == 0) {
      return 0;
    }
    if (own > 0 || !SparkSettings.flag(conf, "spark.memory.offHeap.enabled", false)) {
      throw new IllegalArgumentException(
          "Invalid value \"%s\" for %s: it must be 0 unless spark.memory.offHeap.enabled is true and %s is unset."
              .formatted(conf.get(OFF_HEAP_FRACTION.key()), OFF_HEAP_FRACTION.key(), MEMORY.key()));
    }
    return (long) (fraction * conf.getSizeAsBytes("spark.memory.offHeap.size", "0"));
  }
}
