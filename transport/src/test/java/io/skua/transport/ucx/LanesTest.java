package io.skua.transport.ucx;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.skua.ucp.Lane;
import io.skua.ucp.PackedKey;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class LanesTest {
  /** Each lane is a transport and its roles. Its domain here is its index, and one more there. */
  private static Lanes lanes(String lanes, boolean hostOnly) {
    String[] each = lanes.split(", ", -1);
    return new Lanes(
        IntStream.range(0, each.length)
            .mapToObj(
                i -> {
                  List<String> words = List.of(each[i].split(" ", -1));
                  return new Lane(words.get(0), "a:1", words.subList(1, words.size()), i, i + 1);
                })
            .toList(),
        hostOnly);
  }

  private static byte[] key(long domains) {
    byte[] key = new byte[Long.BYTES + 1 + Long.bitCount(domains)];
    ByteBuffer.wrap(key).order(ByteOrder.nativeOrder()).putLong(domains);
    return key;
  }

  @Test
  void readsWhatOldAndNewReleasesPrint() {
    String old =
        """
        #                 lane[0]:  0:posix/memory.0 md[0]         -> md[0]/posix/sysdev[255] am am_bw#0
        #                 lane[1]:  1:rc_verbs/rxe0:1.0 md[1]      -> md[1]/ib/sysdev[255] wireup{ud_verbs/rxe0:1}
        #
        #                  put[1]: 0..<short>..124..<bcopy>..16384..<zcopy>..(inf)
        #                  get[1]: 0..<bcopy>..16384..<zcopy>..(inf)
        """;
    String recent =
        """
        #                 lane[0]: 12:dc_mlx5/mlx5_bond_0:1.1 md[10] -> md[4]/ib/sysdev[0] seg 8256 rma_bw#0 am
        """;

    assertThat(Lane.parse(old))
        .containsExactly(
            new Lane("posix", "memory", List.of("am", "am_bw#0"), 0, 0),
            new Lane("rc_verbs", "rxe0:1", List.of("wireup{ud_verbs/rxe0:1}", Lane.GET), 1, 1));
    assertThat(Lane.parse(recent))
        .containsExactly(new Lane("dc_mlx5", "mlx5_bond_0:1", List.of("rma_bw#0", "am"), 10, 4));
  }

  /** The last column has the peer's domains, of 1 to 3, that are left in its key. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          posix am                                     | true  | shm    | 123
          tcp am rma_bw#0                              | true  | ucxTcp | 123
          rc_verbs am get                              | true  | rdma   | 123
          ud_mlx5 am, rc_mlx5 rma_bw#0                 | true  | rdma   | 123
          dc_mlx5 get                                  | true  | rdma   | 123
          posix am get, rc_verbs get                   | true  | shm    | 13
          posix am, rc_mlx5 rma_bw#0, rc_mlx5 rma_bw#1 | true  | shm    | 1
          posix am, rc_mlx5 rma_bw#0                   | false | rdma   | 123
          posix am, cuda_ipc rma_bw#0                  | false | shm    | 123
          """)
  void namesThePathThatTheBytesTake(String chosen, boolean hostOnly, String path, String domains)
      throws IOException {
    Lanes lanes = lanes(chosen, hostOnly);
    byte[] usable = lanes.usable(key(0b1110));

    assertThat(lanes.path().label()).isEqualTo(path);
    assertThat(
            IntStream.range(0, Long.SIZE)
                .filter(domain -> PackedKey.covers(usable, domain))
                .mapToObj(String::valueOf)
                .collect(joining()))
        .isEqualTo(domains);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"srd am", "dc_mlx5 am", "ud_verbs am, rc_verbs keepalive"})
  void anEmulatedGetIsNotRdma(String chosen) {
    assertThatIOException()
        .isThrownBy(lanes(chosen, true)::path)
        .withMessageContainingAll("emulate each get", chosen.split(" ", -1)[0] + "/a:1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # lanes                        | our domains | the peer's | direct
          rc_mlx5 am rma_bw#0            | 1           | 2          | true
          rc_mlx5 am rma_bw#0            | 0           | 2          | false
          rc_mlx5 am rma_bw#0            | 1           | 1          | false
          dc_mlx5 am                     | 1           | 2          | false
          ud_mlx5 am, rc_mlx5 rma_bw#0   | 1           | 2          | false
          ud_mlx5 am, rc_mlx5 rma_bw#0   | 2           | 4          | true
          posix am                       | 1           | 2          | false
          """)
  void aGpuIsReachedDirectlyOnlyByADataLane(String chosen, long ours, long theirs, boolean direct) {
    Lanes lanes = lanes(chosen, false);

    Throwable refusal = catchThrowable(() -> lanes.requireGpuDirect(key(ours), key(theirs)));

    assertThat(lanes.hasIpc()).isFalse();
    if (direct) {
      assertThat(refusal).isNull();
    } else {
      assertThat(refusal).hasMessageContaining("no RDMA card reaches both buffers");
    }
  }
}
