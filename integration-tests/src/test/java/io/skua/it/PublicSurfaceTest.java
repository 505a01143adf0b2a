package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Build;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PublicSurfaceTest {
  private static final Pattern PUBLIC = Pattern.compile("(?m)^public ");

  @Test
  void everyPublicClassIsListedOrInAPackageMarkedInternal() throws IOException {
    List<String> exposed = new ArrayList<>();
    for (String module :
        List.of(
            "native",
            "transport",
            "shuffle-plugin/spark",
            "shuffle-plugin/hadoop",
            "cli",
            "cli/hadoop")) {
      Path root = Build.file(module + "/src/main/java");
      try (Stream<Path> files = Files.walk(root)) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          if (PUBLIC.matcher(Files.readString(file)).find()
              && !Files.readString(file.resolveSibling("package-info.java"))
                  .contains("Internal. ")) {
            exposed.add(root.relativize(file).toString().replace(".java", "").replace('/', '.'));
          }
        }
      }
    }

    assertThat(
            Pattern.compile("`(io\\.skua\\.[a-z]+\\.[A-Z]\\w+)`")
                .matcher(Files.readString(Build.file("docs/compatibility.md")))
                .results()
                .map(found -> found.group(1)))
        .containsExactlyInAnyOrderElementsOf(exposed);
  }
}
