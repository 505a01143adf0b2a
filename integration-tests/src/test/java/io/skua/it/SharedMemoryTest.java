package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Build;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Shuffles by UCX, on the Spark from Maven. */
class SharedMemoryTest {
  @Nested
  class Defaults extends DefaultsContract {
    @Override
    Spark spark() throws Exception {
      return Spark.fromMaven();
    }
  }

  @Nested
  @Tag("slow")
  class ExampleConfiguration extends SharedMemoryContract {
    ExampleConfiguration() {
      super(Store.ARENA);
    }

    @Override
    Submission submission() throws Exception {
      return Submission.stock("example", Spark.fromMaven())
          .withPluginJar()
          .propertiesFile(Build.file("conf/spark-defaults.conf"))
          .kryo()
          .readHostLocalDisk(true);
    }

    @Test
    void drawsNoWarningFromSkua() {
      assertThat(outcome.driverLog()).doesNotContain("Unknown setting", "WARN SkuaShuffleManager");
    }
  }
}
