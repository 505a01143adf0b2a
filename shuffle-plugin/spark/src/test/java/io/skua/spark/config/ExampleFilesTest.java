package io.skua.spark.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.skua.spark.SkuaShuffleManager;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** The files in {@code conf/} hold only keys that exist, in their comments too. */
class ExampleFilesTest {
  private static final Path ROOT = Path.of(System.getProperty("skua.root"));

  private static SparkConf load(String name) throws IOException {
    Properties properties = new Properties();
    String text = Files.readString(ROOT.resolve("conf").resolve(name));
    properties.load(new StringReader(text.replaceAll("(?m)^# ?(?=spark\\.\\S+  )", "")));
    SparkConf conf = new SparkConf(false);
    properties.stringPropertyNames().forEach(key -> conf.set(key, properties.getProperty(key)));
    return conf;
  }

  /** Spark registers its keys as these load. */
  private static boolean isSparks(String key) throws ClassNotFoundException {
    Class.forName("org.apache.spark.internal.config.package$");
    Class.forName("org.apache.spark.deploy.k8s.Config$");
    return ConfigEntry.findEntry(key) != null;
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark-defaults.conf", "kubernetes.conf", "hibench-spark.conf"})
  void hasOnlyRealKeysAndDrawsNoWarning(String name) throws Exception {
    SparkConf conf = load(name).set("spark.master", "yarn");

    for (String key : Stream.of(conf.getAll()).map(Tuple2::_1).toList()) {
      assertThat(key.startsWith(SkuaConf.PREFIX) || key.equals("spark.master") || isSparks(key))
          .as(key)
          .isTrue();
    }
    assertThat(Warnings.about(conf)).isEmpty();
    assertThat(SkuaConf.read(conf).arenaBytes()).isPositive();
    assertThat(conf.get("spark.shuffle.manager")).isEqualTo(SkuaShuffleManager.class.getName());
    assertThat(conf.get("spark.executor.extraClassPath"))
        .endsWith("skua-spark-" + System.getProperty("skua.version") + ".jar");
  }

  @Test
  void thePodTemplateHasOnlyKubernetesOwnFields() throws IOException {
    Path file =
        ROOT.resolve(load("kubernetes.conf").get("spark.kubernetes.executor.podTemplateFile"));
    YAMLMapper yaml = new YAMLMapper();

    Pod pod = yaml.readValue(file.toFile(), Pod.class);

    // Kubernetes' model keeps what it does not know among the additional properties.
    assertThat(pod.toString()).contains("additionalProperties={}");
    assertThat(pod.toString()).doesNotContainPattern("additionalProperties=\\{[^}]");
    Container executor = pod.getSpec().getContainers().get(0);
    assertThat(executor.getSecurityContext().getCapabilities().getAdd()).contains("IPC_LOCK");
    assertThat(executor.getVolumeMounts().get(0).getName())
        .isEqualTo(pod.getSpec().getVolumes().get(0).getName());
  }
}
