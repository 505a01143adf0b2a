package io.skua.spark.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.spark.LocalSpark;
import io.skua.spark.monitor.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class ConfigurationPageTest {
  /** The cells of the table under a heading, without its header or backticks. */
  private static List<List<String>> table(String heading) throws IOException {
    return Files.readAllLines(Path.of(System.getProperty("skua.root"), "docs", "configuration.md"))
        .stream()
        .dropWhile(line -> !line.equals("## " + heading))
        .dropWhile(line -> !line.startsWith("|"))
        .takeWhile(line -> line.startsWith("|"))
        .skip(2)
        .map(
            line ->
                Stream.of(line.split("\\|", -1))
                    .skip(1)
                    .map(cell -> cell.replace("`", "").strip())
                    .toList())
        .toList();
  }

  @Test
  void listsEverySettingWithItsDefault() throws IOException {
    assertThat(table("Settings").stream().map(row -> row.subList(0, 2)))
        .containsExactlyInAnyOrderElementsOf(
            SkuaConf.SETTINGS.stream()
                .map(setting -> List.of(setting.key(), setting.defaultValue()))
                .toList());
  }

  @Test
  void listsEveryMetric() throws IOException {
    assertThat(table("Metrics").stream().map(row -> row.get(0)))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Metric.values()).map(Metric::label).toList());
  }

  @Test
  void givesTheEffectOfEachSparkFeature() throws IOException {
    assertThat(table("Spark features that limit Skua"))
        .isNotEmpty()
        .allSatisfy(
            row -> {
              SparkConf conf = LocalSpark.conf(row.get(0), "spark.shuffle.skua.memory=4m");
              assertThat(Warnings.about(conf)).singleElement().asString().contains(row.get(0));
              assertThat(SparkFeatures.needsStockShuffle(conf).isPresent())
                  .isEqualTo(row.get(1).equals("Skua is off"));
              assertThat(SkuaConf.read(conf).arenaBytes() == 0)
                  .isEqualTo(row.get(1).equals("No arena"));
            });
  }
}
