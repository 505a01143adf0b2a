package io.skua.transport.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.UcxPolicy;
import io.skua.transport.memory.MemoryKind;
import io.skua.ucp.UcpContext.Resource;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class UcxBuildTest {
  private static UcxBuild build(String version, String transports, boolean card) {
    Set<String> found = Set.of(transports.split(" ", -1));
    return new UcxBuild(
        false,
        version,
        TransportChoice.of(
            found,
            found.stream().map(name -> new Resource(name, "a:1")).toList(),
            "",
            new UcxPolicy("", false, true, "", 0, ""),
            new HostLimits(Long.MAX_VALUE, Long.MAX_VALUE, card ? List.of("a") : List.of())));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # the system's 1.13 | the jar's 1.22           | card  | memory | shortcoming  | the jar's wins
          posix               | posix cuda_copy          | false | HOST   | ^$           | false
          posix rc_verbs      | posix rc_verbs rc_mlx5   | true  | HOST   | ^$           | false
          self                | posix                    | false | HOST   | no shared    | true
          posix               | posix rc_verbs           | true  | HOST   | verbs module | true
          posix               | posix                    | true  | HOST   | verbs module | false
          posix               | self                     | true  | HOST   | verbs module | false
          posix cuda_copy     | posix cuda_copy          | false | CUDA   | Upgrade it   | true
          posix rc_verbs      | posix cuda_copy          | true  | CUDA   | cuda module  | false
          """)
  void theJarsIsTakenOnlyWhereItDoesMore(
      String systems,
      String jars,
      boolean card,
      MemoryKind kind,
      String shortcoming,
      boolean wins) {
    UcxBuild system = build("1.13.1", systems, card);

    assertThat(system.shortcoming(kind)).containsPattern(shortcoming);
    assertThat(build("1.22.0", jars, card).beats(system, kind)).isEqualTo(wins);
  }
}
