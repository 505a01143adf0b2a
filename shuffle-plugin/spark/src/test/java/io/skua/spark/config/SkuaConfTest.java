package io.skua.spark.config;

import static io.skua.spark.LocalSpark.conf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.skua.spark.SkuaShuffleManager;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.UcxPolicy;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SkuaConfTest {
  private static final String SKUA = "spark.shuffle.skua.";

  private static SkuaConf read(String... settings) {
    return SkuaConf.read(conf(settings));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "4m",
        "4M",
        "4MB",
        "4mb",
        " 4m ",
        "4 MB",
        "4\u00a0MB",
        "4096k",
        "4194304",
        "4MiB",
        "4 mib",
        "4096KiB"
      })
  void readsASizeHoweverItIsTyped(String typed) {
    assertThat(read(SKUA + "memory=" + typed).arenaBytes()).isEqualTo(4 << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"120", "120s", "2min", "2 MIN", "2m", "120000ms"})
  void readsATimeHoweverItIsTyped(String typed) {
    assertThat(read(SKUA + "timeout=" + typed).transport().timeout()).hasSeconds(120);
  }

  @ParameterizedTest
  @CsvSource({"never,true,ALWAYS", "auto,true,ALWAYS", "auto,false,NEVER"})
  void storesBlocksForTheFallbackStorageAsSparkPlansThem(
      String typed, boolean sparkCompresses, Compression expected) {
    SkuaConf conf =
        read(
            SKUA + "compress=" + typed,
            "spark.shuffle.compress=" + sparkCompresses,
            "spark.storage.decommission.fallbackStorage.path=file:///fallback/");
    assertThat(conf.compression()).isEqualTo(expected);
  }

  @Test
  void readsWordsInAnyCase() {
    SkuaConf conf =
        read(
            SKUA + "compress= Always ",
            SKUA + "ucx=FALSE",
            SKUA + "ucxTcp= True",
            SKUA + "require= Tcp",
            SKUA + "devices= roceP1s0:1, mlx5_0:1",
            SKUA + "port= 7337");
    assertThat(conf.compression()).isEqualTo(Compression.ALWAYS);
    assertThat(conf.transport().ucx().enabled()).isFalse();
    assertThat(conf.transport().ucx().allowTcp()).isTrue();
    assertThat(conf.port()).isEqualTo(7337);
    assertThat(conf.required()).isEqualTo(TransferPath.TCP);
    assertThat(conf.transport().ucx().devices()).isEqualTo("roceP1s0:1,mlx5_0:1");
  }

  @ParameterizedTest
  @CsvSource({"rdma," + SKUA + "ucx=false", "tcp,spark.network.crypto.enabled=true"})
  void refusesToRequireAPathThatAnotherSettingRulesOut(String path, String other) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(SKUA + "require=" + path, other))
        .withMessageContainingAll(SKUA + "require", other);
  }

  @Test
  void allowsSpacesInSparksOwnSettingsAsSparkDoes() {
    SkuaConf conf =
        read(
            SKUA + "memory=4m",
            "spark.shuffle.service.enabled= TRUE ",
            "spark.executor.cores=3 ",
            "spark.authenticate=true ");
    assertThat(conf.arenaBytes()).isZero();
    assertThat(conf.cores()).isEqualTo(3);
    assertThat(conf.transport().ucx().allowFabric()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "memory,4",
    "memory,-4m",
    "memory,1.5g",
    "memory,lots",
    "memory,''",
    "memory,17t",
    "memory,99999999999TiB",
    "memory,99999999999p",
    "offHeapFraction,0.6",
    "offHeapFraction,-0.1",
    "offHeapFraction,NaN",
    "offHeapFraction,25%",
    "enabled,off",
    "compress,true",
    "ucx,yes",
    "ucxTcp,1",
    "trustedFabric,on",
    "port,80",
    "port,65536",
    "port,any",
    "timeout,0",
    "timeout,500ms",
    "timeout,2h",
    "timeout,soon",
    "require,local",
    "require,fast",
    "devices,mlx5_0:1;ls",
    "maxPeers,0"
  })
  void refusesABadValueAtStartUp(String name, String typed) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new SkuaShuffleManager(conf(SKUA + name + "=" + typed), true))
        .withMessageStartingWith("Invalid value \"%s\" for %s: it must be ", typed, SKUA + name);
  }

  @Test
  void takesAShareOfSparksOffHeapMemoryOnlyIfThereIsSome() {
    SparkConf conf = conf(SKUA + "offHeapFraction=0.25", "spark.memory.offHeap.size=1g");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SkuaConf.read(conf))
        .withMessageContaining("spark.memory.offHeap.enabled");

    conf.set("spark.memory.offHeap.enabled", "true");
    assertThat(SkuaConf.read(conf).arenaBytes()).isEqualTo(256 << 20);
    assertThat(SkuaConf.read(conf).arenaIsSparks()).isTrue();

    conf.set(SKUA + "memory", "1g");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SkuaConf.read(conf))
        .withMessageContaining(SKUA + "memory");
  }

  @ParameterizedTest
  @CsvSource({"auto,true,AUTO", "auto,false,NEVER", "always,false,ALWAYS"})
  void followsSparksCompressionSettingOnlyInAutoMode(
      String ours, String sparks, Compression expected) {
    assertThat(read(SKUA + "compress=" + ours, "spark.shuffle.compress=" + sparks).compression())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"false,false,false", "false,true,true", "true,false,false", "true,true,true"})
  void keepsUcxOffTheFabricUnlessItIsTrusted(
      boolean authenticate, boolean trusted, boolean allowed) {
    UcxPolicy policy =
        read("spark.authenticate=" + authenticate, SKUA + "trustedFabric=" + trusted)
            .transport()
            .ucx();
    assertThat(policy.allowFabric()).isEqualTo(allowed);
    assertThat(policy.allowTcp()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"memroy,memory", "Memory,memory", "compression,compress", "ucx.tcp,ucxTcp"})
  void namesTheNearestRealKey(String typed, String real) {
    assertThat(Warnings.about(conf(SKUA + typed + "=1", SKUA + "port=0")))
        .containsExactly(
            "Unknown setting %s is ignored. Did you mean %s?".formatted(SKUA + typed, SKUA + real));
  }

  @ParameterizedTest
  @ValueSource(strings = {"yarn", "k8s://cluster"})
  void warnsOfAnArenaThatTheOverheadDoesNotCover(String master) {
    SparkConf conf = conf("spark.master=" + master, "spark.executor.memory=10g");
    assertThat(Warnings.about(conf)).isEmpty();

    conf.set(SKUA + "memory", "2g");
    assertThat(Warnings.about(conf))
        .singleElement()
        .asString()
        .contains("of 1024 MiB", "spark.executor.memoryOverhead=3072m");
    assertThat(Warnings.about(conf.clone().setMaster("local"))).isEmpty();
    assertThat(Warnings.about(conf.clone().set("spark.executor.memoryOverhead", "3072m")))
        .isEmpty();
  }
}
