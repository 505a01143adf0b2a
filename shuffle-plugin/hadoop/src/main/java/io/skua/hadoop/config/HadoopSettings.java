package io.skua.hadoop.config;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;

/**
 * Hadoop's own settings that Skua acts on. Hadoop's getters read them, so substitution, older names
 * and defaults are Hadoop's.
 *
 * @param ssl whether the shuffle is to be encrypted
 * @param parallelCopies how many threads of a reducer copy segments
 * @param indexCacheMib the size of a NodeManager's cache of indexes
 */
public record HadoopSettings(boolean ssl, int parallelCopies, int indexCacheMib) {
  /** Throws {@link IllegalArgumentException} for a value that Hadoop does not understand. */
  public static HadoopSettings of(Configuration conf) {
    return new HadoopSettings(
        flag(conf, MRConfig.SHUFFLE_SSL_ENABLED_KEY, MRConfig.SHUFFLE_SSL_ENABLED_DEFAULT),
        number(conf, MRJobConfig.SHUFFLE_PARALLEL_COPIES, 5),
        number(conf, MRJobConfig.SHUFFLE_INDEX_CACHE, 10));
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
