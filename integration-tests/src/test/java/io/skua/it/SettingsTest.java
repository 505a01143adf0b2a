package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.app.Checkpoint;
import io.skua.it.harness.Application;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a user hears about a mistake in the configuration. */
class SettingsTest {
  @Test
  void aBadValueStopsTheApplicationAtStartUp() throws Exception {
    try (Application application =
        Submission.skua("bad-value", Spark.fromMaven()).arena("lots").start()) {
      assertThat(application.awaitFailureBefore(Checkpoint.STARTED))
          .contains(
              "Invalid value \"lots\" for spark.shuffle.skua.memory: it must be 0, or a whole"
                  + " number with a unit from 1m to 16t, such as 512m or 4g.");
    }
  }

  @Test
  @Tag("slow")
  void anUnknownKeyDrawsOneWarningThatNamesTheNearest() throws Exception {
    String log =
        Submission.skua("unknown-key", Spark.fromMaven())
            .conf("spark.shuffle.skua.memroy", "64m")
            .only("rddEmptyBlocks")
            .run()
            .driverLog();
    assertThat(log.lines().filter(line -> line.contains("Unknown setting")))
        .singleElement()
        .asString()
        .contains(" WARN ")
        .endsWith(
            "Unknown setting spark.shuffle.skua.memroy is ignored. Did you mean spark.shuffle.skua.memory?");
  }
}
