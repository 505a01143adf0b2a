package io.skua.spark.config;

import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Skua's settings as SQL sessions have changed them, by {@code SET} or {@code spark.conf.set}. */
public final class Sessions {
  private static final Logger LOG = LoggerFactory.getLogger(Sessions.class);

  private final SparkConf application;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  public Sessions(SparkConf application) {
    this.application = application;
  }

  /**
   * Whether the calling thread's session leaves Skua on. It warns, once, of each change that has no
   * effect. Only this method needs Spark SQL.
   */
  public boolean currentOneAllowsSkua() {
    Map<String, String> changes = changes(SQLConf.get().settings());
    String typed = changes.remove(SkuaConf.ENABLED.key());
    changes.forEach(
        (key, value) ->
            warnOnce(
                Warnings.unknownKey(key)
                    .orElse(
                        ("%s=%s was set in a running session, where it has no effect. Set it when"
                                + " the application is submitted.")
                            .formatted(key, value))));
    if (typed == null) {
      return true;
    }
    boolean allows = SkuaConf.isEnabled(application.clone().set(SkuaConf.ENABLED.key(), typed));
    if (allows && !SkuaConf.isEnabled(application)) {
      warnOnce(
          SkuaConf.ENABLED.key()
              + " is false for the application, so a session cannot turn Skua on.");
    }
    return allows;
  }

  /** A session starts with a copy of the application's settings. */
  private Map<String, String> changes(Map<String, String> session) {
    Map<String, String> changes = new TreeMap<>();
    session.forEach(
        (key, value) -> {
          if (key.toLowerCase(Locale.ROOT).startsWith(SkuaConf.PREFIX)
              && !value.equals(application.get(key, null))) {
            changes.put(key, value);
          }
        });
    return changes;
  }

  private void warnOnce(String warning) {
    if (warned.add(warning)) {
      LOG.warn(warning);
    }
  }
}
