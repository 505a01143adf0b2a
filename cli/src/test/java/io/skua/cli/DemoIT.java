package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @TempDir Path folder;

  @Test
  void printsTheVersionAndNothingElse() throws Exception {
    try (Launch skua = Launch.start(folder, "--version")) {
      skua.awaitStatus(0);
      assertThat(skua.out()).isEqualTo("skua " + System.getProperty("skua.version") + "\n");
    }
  }

  @Test
  @Tag("slow")
  void showsBothTimesAndTheBytesOnSharedMemory() throws Exception {
    try (Launch demo = Launch.start(folder, "demo --scale 0.03")) {
      demo.awaitStatus(0);
      assertThat(demo.out())
          .contains("The results are equal.", "\ntcp: 0 MB\n", "\nstock: 0 MB\n")
          .containsPattern("Stock Spark: [\\d.]+ s\nSkua: [\\d.]+ s")
          .containsPattern("\nshm: [1-9][\\d.]* MB\n");
      assertThat(demo.temporaryFolder()).isEmptyDirectory();
    }
  }
}
