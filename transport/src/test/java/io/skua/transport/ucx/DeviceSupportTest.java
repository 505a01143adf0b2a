package io.skua.transport.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.memory.MemoryKind;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class DeviceSupportTest {
  @ParameterizedTest
  @CsvSource({
    "HOST, posix cuda_copy cuda_ipc rocm_copy, 1.22.0, '', posix, ^$",
    "CUDA, posix cuda_copy cuda_ipc rocm_copy, 1.22.0, '', posix cuda_copy cuda_ipc, ^$",
    "ROCM, rc_verbs cuda_copy rocm_copy, 2.0.0, '', rc_verbs rocm_copy, ^$",
    "ROCM, posix cuda_copy, 1.22.0, '', posix, no working rocm module",
    "ROCM, posix rocm_copy rocm_ipc, 1.13.1, '', posix, only to 1.21 or later",
    "CUDA, posix cuda_copy, 1.22.0, UCX_PROTO_ENABLE, posix, UCX_PROTO_ENABLE off"
  })
  void opensOnlyTheTransportsOfADeviceThatUcxMayTouch(
      MemoryKind kind, String found, String version, String off, String opened, String obstacle) {
    DeviceSupport support = DeviceSupport.of(kind, Set.of(found.split(" ")), version, off);

    assertThat(support.transports()).containsExactlyInAnyOrder(opened.split(" "));
    assertThat(support.obstacle()).containsPattern(obstacle);
  }
}
