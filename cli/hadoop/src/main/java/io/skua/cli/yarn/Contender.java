package io.skua.cli.yarn;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** A way to shuffle. */
public enum Contender {
  DEFAULT,
  TUNED,
  SKUA,
  SKUA_TCP;

  Map<String, String> nodeManagerSettings() {
    return switch (this) {
      case DEFAULT -> Map.of();
      case TUNED -> Map.of("mapreduce.shuffle.connection-keep-alive.enable", "true");
      case SKUA, SKUA_TCP -> Examples.withSharedMemory(Examples.nodeManager());
    };
  }

  Map<String, String> jobSettings() {
    Map<String, String> settings = new HashMap<>();
    if (this == TUNED) {
      settings.put("mapreduce.reduce.shuffle.parallelcopies", "20");
    } else if (this != DEFAULT) {
      settings.putAll(Examples.withSharedMemory(Examples.job()));
      settings.put("mapreduce.shuffle.skua.ucx", String.valueOf(this == SKUA));
    }
    return settings;
  }

  /** The name on the command line and in reports. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
