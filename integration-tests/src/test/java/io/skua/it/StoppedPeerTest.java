package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.it.app.Checkpoint;
import io.skua.it.app.JobResult;
import io.skua.it.app.StoppedPeer;
import io.skua.it.harness.ExecutorProcess;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One of four busy executors stands still, as in a long garbage collection. */
@Tag("slow")
class StoppedPeerTest {
  /**
   * The harness's timeout outlasts the test's waits, so no expired request makes room for others.
   */
  @Test
  void tasksThatReadBetweenTheOthersFinishMeanwhile() throws Exception {
    Outcome outcome =
        Submission.skua("stopped-peer", Spark.fromMaven())
            .executors(StoppedPeer.EXECUTORS, StoppedPeer.SLOTS)
            .main(StoppedPeer.class)
            .at(
                Checkpoint.READING,
                application -> {
                  ExecutorProcess victim = application.executor(StoppedPeer.VICTIM);
                  victim.signal("STOP");
                  application.resume();
                  application.awaitLog(StoppedPeer.BYSTANDERS_DONE);
                  victim.signal("CONT");
                })
            .run();

    assertThat(outcome.driverLog())
        .contains(StoppedPeer.BYSTANDERS_DONE + "0.")
        .doesNotContain("Lost task", "Lost executor");
    assertThat(outcome.jobs())
        .extractingByKeys("STOPPED", "INTERRUPTED", "LATECOMER", "BYSTANDER")
        .extracting(JobResult::rows)
        .containsExactly(16L, 21L, 21L, 6L);
    assertThat(outcome.executors()).hasSize(StoppedPeer.EXECUTORS);
    assertThat(outcome.remotePaths()).containsExactly("shm");
    assertThat(outcome.total("skua.fallbacks")).isZero();
    assertThat(outcome.crashReports()).isEmpty();
  }
}
