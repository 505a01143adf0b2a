package io.skua.hadoop.config;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;

/**
 * Hadoop's own settings that Skua acts on. Hadoop's getters read them, so substitution, older names
 * and defaults are Hadoop's. Each throws {@link IllegalArgumentException} for a value that Hadoop
 * does not understand, so it is read only by the process that uses it.
 */
public final class HadoopSettings {
  private HadoopSettings() {}

  /** Whether the shuffle is to be encrypted. */
  public static boolean ssl(Configuration conf) {
    return flag(conf, MRConfig.SHUFFLE_SSL_ENABLED_KEY, MRConfig.SHUFFLE_SSL_ENABLED_DEFAULT);
  }

  /** How many threads of a reducer copy segments. */
  public static int parallelCopies(Configuration conf) {
    return number(conf, MRJobConfig.SHUFFLE_PARALLEL_COPIES, 5);
  }

  /** The size of a NodeManager's cache of indexes. */
  public static int indexCacheMib(Configuration conf) {
    return number(conf, MRJobConfig.SHUFFLE_INDEX_CACHE, 10);
  }

  /** Hadoop takes "yes", or a variable that is not set, for the default, and says nothing. */
  private static boolean flag(Configuration conf, String key, boolean defaultValue) {
    boolean understood = conf.getBoolean(key, true) == conf.getBoolean(key, false);
    if (!understood && !conf.getTrimmed(key, "").isEmpty()) {
      throw new IllegalArgumentException(invalid(conf, key, "true or false"));
    }
    return conf.getBoolean(key, defaultValue);
  }

  private static int number(Configuration conf, String key, int defaultValue) {
    try {
      return conf.getInt(key, defaultValue);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(invalid(conf, key, "a whole number"), e);
    }
  }

  private static String invalid(Configuration conf, String key, String allowed) {
    return "Invalid value \"%s\" for %s: it must be %s.".formatted(conf.get(key), key, allowed);
  }
}
