package io.skua.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SurveyTest {
  private static Survey.Pair pair(String owner, String path, String reason, long speed) {
    return new Survey.Pair("0", owner, new Transfer(path, reason, speed));
  }

  @Test
  void marksPairsWithoutUcxAndThoseFarBehindTheirLike() {
    Survey survey =
        Survey.of(
            List.of(),
            List.of(
                pair("near", "shm", "", 9000),
                pair("usual", "rdma", "", 3000),
                pair("also usual", "rdma", "", 2000),
                pair("bad cable", "rdma", "", 900),
                pair("no card", "tcp", "no RDMA device", 5000)));

    assertThat(survey.path()).isEqualTo("tcp");
    assertThat(survey.pairs())
        .filteredOn(Survey.Pair::slow)
        .extracting(Survey.Pair::owner)
        .containsExactly("bad cable", "no card");
  }
}
