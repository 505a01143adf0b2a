package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import io.skua.it.harness.Submission.Language;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The plugin has a fast path for SQL's rows, and must not need SQL's classes for anything else. */
@Tag("slow")
class SparkCoreTest {
  @Test
  void rddJobsRunWhereSparkSqlIsNotInstalled() throws Exception {
    Outcome outcome = Submission.skua("rdds", Spark.fromMaven().withoutSql()).only("rdd.*").run();

    assertThat(outcome.jobs()).containsKeys("rddGroupByKey", "rddReduceByKey", "rddSortByKey");
    assertThat(Reference.of(Spark.fromMaven(), Language.JAVA).outcome().jobs())
        .containsAllEntriesOf(outcome.jobs());
    assertThat(outcome.total("skua.bytesFetched.shm"))
        .isPositive()
        .isEqualTo(outcome.total("executor.shuffleRemoteBytesRead"));
  }
}
