package io.skua.transport;

import static org.junit.jupiter.api.Assumptions.abort;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Via;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Holds this host's real memory to the contract, and skips the kinds that it lacks. */
final class MemoryTest {
  private abstract static class OnThisHost extends MemoryContract {
    private final MemoryKind kind;
    private final Via via;
    private boolean direct;

    OnThisHost(MemoryKind kind, Via via) {
      super(kind, via);
      this.kind = kind;
      this.via = via;
    }

    @Override
    Map<String, String> environment() {
      try (Transport probe =
          Transport.onDevice(via.settings(Node.PATIENT), 1, Device.open(kind, 0))) {
        // UCX offers ROCm's IPC to no endpoint that handles a peer's failure.
        boolean reachable = kind != MemoryKind.ROCM || via.path() == TransferPath.RDMA;
        direct = reachable && probe.memoryObstacle().isEmpty();
        return Map.of();
      } catch (IOException e) {
        return abort(e.getMessage());
      }
    }

    @Override
    boolean expectsDirect() {
      return direct;
    }
  }

  @Nested
  final class HostGet extends OnThisHost {
    HostGet() {
      super(MemoryKind.HOST, Via.GET);
    }
  }

  @Nested
  @Tag("slow")
  final class HostPut extends OnThisHost {
    HostPut() {
      super(MemoryKind.HOST, Via.PUT);
    }
  }

  @Nested
  @Tag("slow")
  final class HostTcp extends OnThisHost {
    HostTcp() {
      super(MemoryKind.HOST, Via.TCP);
    }
  }

  @Nested
  final class CudaGet extends OnThisHost {
    CudaGet() {
      super(MemoryKind.CUDA, Via.GET);
    }
  }

  @Nested
  final class CudaPut extends OnThisHost {
    CudaPut() {
      super(MemoryKind.CUDA, Via.PUT);
    }
  }

  @Nested
  final class CudaTcp extends OnThisHost {
    CudaTcp() {
      super(MemoryKind.CUDA, Via.TCP);
    }
  }

  @Nested
  final class RocmGet extends OnThisHost {
    RocmGet() {
      super(MemoryKind.ROCM, Via.GET);
    }
  }

  @Nested
  final class RocmPut extends OnThisHost {
    RocmPut() {
      super(MemoryKind.ROCM, Via.PUT);
    }
  }

  @Nested
  final class RocmTcp extends OnThisHost {
    RocmTcp() {
      super(MemoryKind.ROCM, Via.TCP);
    }
  }
}
