package io.skua.transport;

import static io.skua.transport.memory.MemoryKind.CUDA;
import static io.skua.transport.memory.MemoryKind.ROCM;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.blocks.CudaCases;
import io.skua.transport.harness.ContentSource;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Placing;
import io.skua.transport.harness.StandIn;
import io.skua.transport.harness.Via;
import io.skua.transport.memory.MemoryKind;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The device ladder on a {@link StandIn}. With UCX 1.22, UCX's real CUDA modules run on it. */
final class StandInTest {
  private static final int BYTES = 3 << 20;

  private static StandIn gpu;

  @BeforeAll
  static void build(@TempDir Path folder) throws Exception {
    gpu = StandIn.buildIn(folder);
  }

  private abstract static class OnTheStandIn extends MemoryContract {
    private final boolean direct;

    OnTheStandIn(MemoryKind kind, Via via, boolean direct) {
      super(kind, via);
      this.direct = direct;
    }

    @Override
    Map<String, String> environment() {
      return direct ? withModules() : withoutModules();
    }

    @Override
    boolean expectsDirect() {
      return direct;
    }
  }

  @Nested
  @Tag("slow")
  final class DirectGet extends OnTheStandIn {
    DirectGet() {
      super(CUDA, Via.GET, true);
    }
  }

  @Nested
  @Tag("slow")
  final class DirectPut extends OnTheStandIn {
    DirectPut() {
      super(CUDA, Via.PUT, true);
    }
  }

  @Nested
  final class StagedGet extends OnTheStandIn {
    StagedGet() {
      super(CUDA, Via.GET, false);
    }
  }

  @Nested
  @Tag("slow")
  final class StagedPut extends OnTheStandIn {
    StagedPut() {
      super(ROCM, Via.PUT, false);
    }
  }

  @Nested
  @Tag("slow")
  final class Tcp extends OnTheStandIn {
    Tcp() {
      super(ROCM, Via.TCP, false);
    }
  }

  private static Map<String, String> withModules() {
    return gpu.over(NewerUcx.environment());
  }

  private static Map<String, String> withoutModules() {
    return gpu.over(Map.of("UCX_TLS", "posix,self"));
  }

  private static Map<String, String> withModules(String variable, Object value) {
    Map<String, String> environment = withModules();
    environment.put(variable, value.toString());
    return environment;
  }

  private static void assertStaged(Owner owner, Owner reader, String reason) throws Exception {
    try (owner;
        reader) {
      assertThat(reader.place(owner.port(), 9, BYTES))
          .startsWith("staged {SHM=" + (BYTES + 9) + "}")
          .containsPattern(reason);
      assertThat(reader.output()).containsPattern("WARN.*Skua stages.*" + reason);
      owner.awaitNothingHeld();
      reader.awaitNothingHeld();
    }
  }

  @Test
  void aLoadFromTheStandInsMemoryKillsTheProcess() throws Exception {
    try (Owner victim = Owner.on(CUDA, Via.TCP, withoutModules())) {
      assertThat(victim.touchDeviceMemory()).contains("SIGSEGV");
    }
  }

  @ParameterizedTest
  @CsvSource({"CUDA, HOST", "HOST, CUDA", "CUDA, ROCM"})
  void unlikeMemoriesAreStaged(MemoryKind owner, MemoryKind reader) throws Exception {
    assertStaged(
        Owner.on(owner, Via.GET, withoutModules()),
        Owner.on(reader, Via.GET, withoutModules()),
        "this end has " + reader + " memory and the peer has " + owner);
  }

  @Test
  @Tag("slow")
  void aPeerWhoseUcxLacksTheModuleIsStaged() throws Exception {
    assertStaged(
        Owner.on(CUDA, Via.GET, withModules("UCX_TLS", "^cuda")),
        Owner.on(CUDA, Via.GET, withModules()),
        "on the peer, UCX 1.22.* has no working cuda module");
  }

  @ParameterizedTest
  @Tag("slow")
  @CsvSource({
    "GET, no-handle, test transfer of 8 bytes failed",
    "GET, no-open, IPC cannot map",
    "PUT, no-open, IPC cannot map",
    "GET, fail-16k, test transfer of 16384 bytes failed",
    "PUT, fail-16k, test transfer of 16384 bytes failed",
    "GET, drop-16k, test transfer of 16384 bytes failed: wrong bytes",
    "GET, bad-kernel, test transfer of 71025 bytes failed: wrong bytes"
  })
  void brokenIpcIsFoundByTheTestTransfer(Via via, String fault, String reason) throws Exception {
    Map<String, String> broken = withModules("STAND_IN_FAULT", fault);

    assertStaged(Owner.on(CUDA, via, broken), Owner.on(CUDA, via, broken), reason);
  }

  @Test
  @Tag("slow")
  void aFullDeviceAtEitherEndIsStaged() throws Exception {
    assertStaged(
        Owner.on(CUDA, Via.GET, withModules()),
        Owner.on(
            CUDA,
            Via.GET,
            withModules("STAND_IN_BYTES", ContentSource.SLAB_BYTES + Placing.TARGET_BYTES)),
        "no room for a test transfer.*OUT_OF_MEMORY");
    assertStaged(
        Owner.on(CUDA, Via.GET, withModules("STAND_IN_BYTES", ContentSource.SLAB_BYTES)),
        Owner.on(CUDA, Via.GET, withModules()),
        "the peer says.*OUT_OF_MEMORY");
  }

  @Test
  @Tag("slow")
  void aDirectTransferThatFailsIsStagedAndTheRungComesBack() throws Exception {
    try (Owner owner = Owner.on(CUDA, Via.GET, withModules());
        Owner reader = Owner.on(CUDA, Via.GET, withModules("STAND_IN_FAULT", "fail-2m"))) {
      assertThat(reader.place(owner.port(), 9)).startsWith("direct").contains("cuda_ipc");

      assertThat(reader.place(owner.port(), 9, BYTES))
          .startsWith("staged")
          .contains("a direct transfer failed");

      Node.eventually().until(() -> reader.place(owner.port(), 9).startsWith("direct"));
      owner.awaitNothingHeld();
    }
  }

  @Test
  @Tag("slow")
  void withoutItsKernelEachRunIsCopiedByItself() throws Exception {
    try (Owner owner = Owner.on(CUDA, Via.GET, withModules());
        Owner reader = Owner.on(CUDA, Via.GET, withModules("STAND_IN_FAULT", "no-kernel"))) {
      assertThat(reader.place(owner.port(), 9, 70_000, 1)).startsWith("direct");
      assertThat(reader.output()).containsPattern("WARN.*small blocks.*loading Skua's kernel");
    }
  }

  @Test
  @Tag("slow")
  void theApiHoldsBetweenProcesses() throws Exception {
    Map<String, String> environment = withModules("STAND_IN_PRIVATE", BYTES);
    Process cases = Jvm.of(LinksTest.class, environment, CudaCases.class.getName()).start();
    List<String> output = cases.inputReader().lines().toList();

    assertThat(output).last().as(String.join("\n", output)).isEqualTo("6 of 6 passed");
    assertThat(cases.waitFor()).isZero();
  }

  /** A get that UCX emulates needs the owner's worker. */
  @Test
  @Tag("slow")
  void aDirectGetIsOneSided() throws Exception {
    try (Owner owner = Owner.on(CUDA, Via.GET, withModules());
        Owner reader = Owner.on(CUDA, Via.GET, withModules())) {
      reader.place(owner.port(), BYTES);
      owner.freezeUcx();

      assertThat(reader.place(owner.port(), BYTES)).startsWith("direct");

      owner.thawUcx();
    }
  }

  @Test
  void aUcxThatDiesLeavesTcp() throws Exception {
    try (Owner owner = Owner.on(CUDA, Via.GET, withoutModules());
        Owner reader = Owner.on(CUDA, Via.GET, withoutModules())) {
      assertThat(reader.place(owner.port(), BYTES)).startsWith("staged {SHM=");

      reader.stopUcx();

      assertThat(reader.place(owner.port(), BYTES))
          .startsWith("staged {TCP=" + BYTES + "}")
          .contains("UCX has stopped");
    }
  }
}
