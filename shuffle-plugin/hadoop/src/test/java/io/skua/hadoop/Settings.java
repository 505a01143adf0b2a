package io.skua.hadoop;

import io.skua.hadoop.config.SkuaConf;
import java.util.List;
import org.apache.hadoop.mapred.JobConf;

/** Configurations for tests. */
public final class Settings {
  public static final String TRUSTED = "skua.trustedFabric=true";

  private Settings() {}

  /** Each is {@code key=value}, and a key that starts with {@code skua.} gets Skua's prefix. */
  public static JobConf conf(String... settings) {
    JobConf conf = new JobConf();
    apply(conf, settings);
    return conf;
  }

  static void apply(JobConf conf, String... settings) {
    if (List.of(settings).contains(TRUSTED)) {
      // So that a reducer waits for UCX to start, however busy the machine is.
      conf.set(SkuaConf.PREFIX + "timeout", "10m");
    }
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      conf.set(parts[0].replaceFirst("^skua\\.", SkuaConf.PREFIX), parts[1]);
    }
  }
}
