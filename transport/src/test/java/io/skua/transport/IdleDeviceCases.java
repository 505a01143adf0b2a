package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Via;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An owner that is kept from its host's RDMA device. Only {@link VerbsDevicesTest} runs this. */
final class IdleDeviceCases {
  @AutoClose private static Node reader;

  @BeforeAll
  static void startReader() {
    reader = new Node(Via.GET, Node.PATIENT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "env UCX_MODULES=^ib,rdmacm",
        "env UCX_NET_DEVICES=no_such_card:1",
        "prlimit --memlock=65536"
      })
  void stillServesBySharedMemory(String wrapper) throws Exception {
    // Root may lock any amount of memory, unless it gives that right up.
    String command =
        (new UnixSystem().getUid() == 0 ? "setpriv --bounding-set=-ipc_lock " : "") + wrapper;
    try (Owner owner = new Owner(Via.GET, Node.PATIENT, Map.of(), command.split(" "))) {
      long bytes =
          reader.readAll(reader.peer(owner.port()), Content.blocks(Content.ARENA, 600_000));

      assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(TransferPath.SHM, bytes));
    }
  }
}
