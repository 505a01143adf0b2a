package io.skua.spark.config;

import io.skua.transport.config.Setting;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.Network$;
import org.apache.spark.internal.config.package$;
import scala.Option;

/**
 * Reads Spark's own settings through Spark's own entries for them, which reading them as text
 * passes by. Substitution, older names, defaults and refusals are therefore those of the running
 * release.
 */
public final class SparkSettings {
  static {
    // Spark registers its entries as these load.
    Objects.requireNonNull(package$.MODULE$);
    Objects.requireNonNull(Network$.MODULE$);
  }

  private SparkSettings() {}

  /** The values with references such as {@code ${env:NAME}} filled in, as in Spark's entries. */
  static Setting.Source substituted(SparkConf conf) {
    return (key, byDefault) -> conf.getWithSubstitution(key).getOrElse(() -> byDefault);
  }

  /**
   * Spark has no entry for some switches of encryption, and reads them more narrowly. They count as
   * on wherever an entry would, so that Skua never sends in the clear what was meant to be secret.
   */
  public static boolean flag(SparkConf conf, String key) {
    return value(conf, key, Boolean.class).orElseGet(() -> isOn(flagSetting(key, false), conf));
  }

  static Setting<String> flagSetting(String key, boolean byDefault) {
    return new Setting<>(
        key,
        String.valueOf(byDefault),
        "true or false",
        text -> text.toLowerCase(Locale.ROOT),
        Set.of("true", "false")::contains);
  }

  static boolean isOn(Setting<String> flag, SparkConf conf) {
    return Boolean.parseBoolean(flag.read(substituted(conf)));
  }

  public static int number(SparkConf conf, String key) {
    return value(conf, key, Number.class).orElseThrow().intValue();
  }

  /**
   * Empty if this release has no such entry, or if it is unset and has no default. A size is in the
   * entry's own unit.
   */
  public static <T> Optional<T> value(SparkConf conf, String key, Class<T> type) {
    ConfigEntry<?> entry = ConfigEntry.findEntry(key);
    Object value = entry == null ? null : conf.get(entry);
    if (value instanceof Option<?> optional) {
      value = optional.isDefined() ? optional.get() : null;
    }
    return Optional.ofNullable(value).map(type::cast);
  }
}
