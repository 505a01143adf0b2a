package io.skua.transport.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.UcxPolicy;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class TransportChoiceTest {
  private static Set<String> names(String list) {
    return list.isEmpty() ? Set.of() : Set.of(list.split(" ", -1));
  }

  /** Selected transports of "*" are all that are available. Limits are in MiB. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # available      | selected | allowed    | lock | shm | card  | chosen     | reason
          posix sysv tcp   | *        | fabric     | 8    | 64  | false | posix      | no RDMA device
          posix sysv tcp   | sysv     | fabric     | 8    | 64  | false | sysv       | no RDMA device
          posix tcp        | *        | fabric tcp | 8    | 64  | false | posix tcp  | no RDMA device
          posix tcp        | *        | tcp        | 8    | 64  | false | posix      | no RDMA device, and UCX's tcp needs test.trustedFabric=true$
          posix tcp        | *        | ''         | 8    | 64  | false | posix      | no RDMA device$
          posix sysv tcp   | sysv     | ''         | 8    | 64  | false | ''         | sysv needs test.trustedFabric=true
          posix tcp        | tcp      | fabric     | 8    | 64  | false | ''         | needs test.ucxTcp=true\\. Correct
          posix tcp        | tcp      | tcp        | 8    | 64  | false | ''         | needs test.trustedFabric=true\\. Correct
          posix tcp        | tcp      | ''         | 8    | 64  | false | ''         | needs test.ucxTcp=true and test.trustedFabric=true
          posix rc_verbs   | rc_verbs | ''         | 999  | 64  | true  | ''         | test.trustedFabric=true
          posix tcp        | ''       | fabric     | 8    | 64  | false | ''         | UCX_TLS=x.*posix, tcp
          posix self       | self     | fabric     | 8    | 64  | false | ''         | selects no transport
          self tcp         | *        | fabric     | 8    | 64  | false | ''         | no shared-memory transport
          posix sysv       | *        | fabric     | 8    | 1   | false | ''         | /dev/shm has 1024 KiB
          posix tcp        | *        | fabric     | 999  | 64  | true  | posix      | mlx5_0.*verbs module
          posix rc_verbs   | *        | fabric     | 96   | 64  | true  | posix rc_verbs | ^$
          posix rc_verbs   | *        | fabric     | 96   | 1   | true  | rc_verbs   | ^$
          posix rc_verbs   | *        | fabric     | 95   | 64  | true  | posix      | needs 96 MiB.*ulimit -l
          posix rc_verbs   | rc_verbs | fabric     | 8    | 64  | true  | ''         | ulimit -l
          posix ud_mlx5    | *        | ''         | 999  | 64  | true  | posix      | test.trustedFabric=true
          posix rc_verbs   | posix    | fabric     | 999  | 64  | true  | posix      | UCX_TLS=x selects none
          """)
  void choosesAndExplains(
      String available,
      String selected,
      String allowed,
      long lockMib,
      long shmMib,
      boolean card,
      String chosen,
      String reason) {
    boolean all = selected.equals("*");
    TransportChoice choice =
        TransportChoice.of(
            names(available),
            names(all ? available : selected),
            all ? "" : "UCX_TLS=x",
            new UcxPolicy(
                "", allowed.contains("tcp"), allowed.contains("fabric"), "", 32 << 20, "test."),
            new HostLimits(lockMib << 20, shmMib << 20, card ? List.of("mlx5_0") : List.of()));
    assertThat(choice.transports()).isEqualTo(names(chosen));
    assertThat(choice.obstacle()).containsPattern(reason);
    assertThat(choice.leavesRdmaDevicesIdle()).isEqualTo(card && chosen.equals("posix"));
  }
}
