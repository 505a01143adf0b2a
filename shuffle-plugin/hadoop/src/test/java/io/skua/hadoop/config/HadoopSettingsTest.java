package io.skua.hadoop.config;

import static io.skua.hadoop.Settings.conf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class HadoopSettingsTest {
  private record Values(boolean ssl, int copies, int cacheMib) {}

  private static Values asSkuaReads(JobConf conf) {
    return new Values(
        HadoopSettings.ssl(conf),
        HadoopSettings.parallelCopies(conf),
        HadoopSettings.indexCacheMib(conf));
  }

  /** The calls that Hadoop's Fetcher, Shuffle and IndexCache make. */
  private static Values asHadoopReads(JobConf conf) {
    return new Values(
        conf.getBoolean(MRConfig.SHUFFLE_SSL_ENABLED_KEY, MRConfig.SHUFFLE_SSL_ENABLED_DEFAULT),
        conf.getInt(MRJobConfig.SHUFFLE_PARALLEL_COPIES, 5),
        conf.getInt(MRJobConfig.SHUFFLE_INDEX_CACHE, 10));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # setting                                                  | ssl   | copies | cache
          mapreduce.shuffle.ssl.enabled=true                         | true  | 5      | 10
          'mapreduce.shuffle.ssl.enabled=  TRUE '                    | true  | 5      | 10
          mapreduce.shuffle.ssl.enabled=False                        | false | 5      | 10
          mapreduce.shuffle.ssl.enabled=                             | false | 5      | 10
          mapreduce.shuffle.ssl.enabled=${site.on}                   | true  | 5      | 10
          mapreduce.shuffle.ssl.enabled=${env.SKUA_NOT_SET:-true}    | true  | 5      | 10
          'mapreduce.reduce.shuffle.parallelcopies= 20 '             | false | 20     | 10
          mapreduce.reduce.shuffle.parallelcopies=0x10               | false | 16     | 10
          mapreduce.reduce.shuffle.parallelcopies=${site.number}     | false | 7      | 10
          mapred.reduce.parallel.copies=9                            | false | 9      | 10
          mapreduce.reduce.shuffle.indexcache.mb=${site.number}      | false | 5      | 7
          mapreduce.tasktracker.indexcache.mb=3                      | false | 5      | 3
          """)
  void eachSettingIsReadAsHadoopReadsIt(String setting, boolean ssl, int copies, int cacheMib) {
    JobConf conf = conf("site.on=true", "site.number=7", setting);

    assertThat(asSkuaReads(conf))
        .isEqualTo(asHadoopReads(conf))
        .isEqualTo(new Values(ssl, copies, cacheMib));
    assertThat(SkuaConf.ofJob(conf).stockOnly().isPresent()).isEqualTo(ssl);
    assertThat(SkuaConf.ofNodeManager(conf).stockOnly().isPresent()).isEqualTo(ssl);
  }

  @Test
  void aNodeManagerIgnoresWhatOnlyReducersUse() {
    JobConf conf = conf("mapreduce.reduce.shuffle.parallelcopies=${copies}");

    assertThat(SkuaConf.ofNodeManager(conf).stockOnly()).isEmpty();
    assertThat(HadoopSettings.indexCacheMib(conf)).isEqualTo(10);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HadoopSettings.parallelCopies(conf))
        .withMessageStartingWith("Invalid value \"${copies}\" for mapreduce.reduce.shuffle.par");
  }

  @Test
  void aReducerIgnoresWhatOnlyNodeManagersUse() {
    JobConf conf = conf("mapreduce.reduce.shuffle.indexcache.mb=10m");

    assertThat(SkuaConf.ofJob(conf).stockOnly()).isEmpty();
    assertThat(HadoopSettings.parallelCopies(conf)).isEqualTo(5);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HadoopSettings.indexCacheMib(conf))
        .withMessageStartingWith("Invalid value \"10m\" for mapreduce.reduce.shuffle.indexcache");
  }

  @Test
  void theDefaultsAreThoseOfHadoopsOwnFiles() {
    assertThat(asSkuaReads(new JobConf(false))).isEqualTo(asHadoopReads(new JobConf()));
  }

  @ParameterizedTest
  @CsvSource({
    "mapreduce.shuffle.ssl.enabled, yes",
    "mapreduce.shuffle.ssl.enabled, 1",
    "mapreduce.shuffle.ssl.enabled, ${env.SKUA_NOT_SET}",
    "mapreduce.shuffle.skua.trustedFabric, ${env.SKUA_NOT_SET}"
  })
  void aValueThatIsNotUnderstoodIsRefusedAtBothEnds(String key, String value) {
    JobConf conf = conf(key + "=" + value);
    String message = "Invalid value \"%s\" for %s: it must be".formatted(value, key);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> SkuaConf.ofJob(conf))
        .withMessageStartingWith(message);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SkuaConf.ofNodeManager(conf))
        .withMessageStartingWith(message);
  }
}
