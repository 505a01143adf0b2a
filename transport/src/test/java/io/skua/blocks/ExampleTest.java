package io.skua.blocks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.StandIn;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ExampleTest {
  @Test
  void theDocsShowTheExampleAsItIsCompiled() throws Exception {
    Path root = Path.of(System.getProperty("skua.root"));
    String page = Files.readString(root.resolve("docs/gpu.md"));
    String source =
        Files.readString(root.resolve("transport/src/test/java/io/skua/blocks/Example.java"));
    int start = page.indexOf("```java\n") + "```java\n".length();
    String shown = page.substring(start, page.indexOf("```", start));

    assertThat(shown).contains("fetch");
    assertThat(source).containsIgnoringWhitespaces(shown);
  }

  @ParameterizedTest
  @CsvSource({"host, true", "cuda, false", "rocm, false"})
  void runs(String type, boolean direct, @TempDir Path folder) throws Exception {
    Map<String, String> environment = StandIn.buildIn(folder).over(Map.of("UCX_TLS", "posix"));

    Process example = Jvm.of(Example.class, environment, type).start();

    String output = new String(example.getInputStream().readAllBytes(), UTF_8);
    assertThat(example.waitFor()).as(output).isZero();
    assertThat(output).contains("a batch came by Route[direct=" + direct + ", path=shm");
  }
}
