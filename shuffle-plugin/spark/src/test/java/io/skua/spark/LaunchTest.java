package io.skua.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.contentOf;

import io.skua.spark.config.SkuaConf;
import io.skua.spark.store.ShuffleFiles;
import io.skua.transport.Transport;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** A process goes by what it was started with, which its settings may not tell. */
class LaunchTest {
  private static JavaSparkContext start(String... settings) {
    return new JavaSparkContext(LocalSpark.conf(settings));
  }

  private static SkuaExecutor executor(SkuaConf conf, Transport transport) {
    SparkEnv env = SparkEnv.get();
    Object resolver = env.shuffleManager().shuffleBlockResolver();
    return new SkuaExecutor(
        env, conf, new ShuffleFiles((IndexShuffleBlockResolver) resolver), transport);
  }

  @Test
  void listensWhereSparkDoesAndSharesTheHeapAmongItsOwnCores() throws IOException {
    try (JavaSparkContext spark =
        start(
            "spark.master=local[37]",
            "spark.driver.host=127.0.0.2",
            "spark.driver.bindAddress=127.0.0.1",
            "spark.shuffle.skua.ucx=false")) {
      SkuaConf conf = SkuaConf.read(spark.getConf());
      try (Transport transport = new Transport(conf.transport(), 1);
          SkuaExecutor executor = executor(conf, transport)) {
        int port = executor.descriptor().port();
        new Socket(InetAddress.getAllByName("127.0.0.1")[0], port).close();
        assertThatThrownBy(() -> new Socket(InetAddress.getAllByName("127.0.0.2")[0], port).close())
            .isInstanceOf(ConnectException.class);
        assertThat(executor.forWriters().workspaces())
            .extracting("bytesPerTask")
            .isEqualTo(Runtime.getRuntime().maxMemory() / 4 / 37);
      }
    }
  }

  @Test
  void encryptsIfItHasAKeyWhateverItsSettingsSay() {
    try (JavaSparkContext spark =
        start(
            "spark.io.encryption.enabled=${spark.site.encrypt}",
            "spark.site.encrypt=true",
            "spark.shuffle.compress=false")) {
      SparkEnv.get().conf().set("spark.site.encrypt", "false");
      List<Tuple2<Integer, String>> rows = List.of(new Tuple2<>(1, "plain text"));

      assertThat(spark.parallelizePairs(rows).partitionBy(new HashPartitioner(2)).collect())
          .isEqualTo(rows);
      assertThat(LocalSpark.files())
          .anyMatch(file -> file.getName().endsWith(".data"))
          .noneMatch(file -> contentOf(file, ISO_8859_1).contains("plain text"));
    }
  }

  @Test
  void writesNoFramesIfItAloneIsToEncrypt() {
    ShuffleHandle framed;
    try (JavaSparkContext spark = start()) {
      assertThat(spark.env().serializerManager().encryptionEnabled()).isFalse();
      framed = new Shuffle(Format.KRYO.serializer(), 2).handle();
    }
    for (String setting :
        List.of("spark.io.encryption.enabled", "spark.network.sasl.serverAlwaysEncrypt")) {
      try (JavaSparkContext spark = start(setting + "=true");
          Task task = Task.roomy()) {
        assertThatIllegalStateException()
            .isThrownBy(
                () ->
                    spark
                        .env()
                        .shuffleManager()
                        .getWriter(framed, 0, task.context(), task.metrics().shuffleWriteMetrics()))
            .withMessageContaining(setting);
      }
    }
  }
}
