package io.skua.cli.perf;

import io.skua.transport.Transport;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that say where each end's bytes are. One value stands for both ends. */
final class Memories {
  /** An end of the transfer. */
  enum End {
    OWNER,
    READER;

    <T> T of(List<T> values, T byDefault) {
      return values.isEmpty() ? byDefault : values.get(this == OWNER ? 0 : values.size() - 1);
    }
  }

  @Spec(Spec.Target.MIXEE)
  CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--memory",
      split = "\\s*,\\s*",
      splitSynopsisLabel = ",",
      paramLabel = "TYPE",
      description =
          "Move the bytes between buffers of ${COMPLETION-CANDIDATES} memory: one type for both"
              + " ends, or the owner's and the reader's. Without it, they go to a reducer's pool.")
  List<MemoryKind> kinds = new ArrayList<>();

  @Option(
      names = "--device",
      split = "\\s*,\\s*",
      splitSynopsisLabel = ",",
      paramLabel = "N",
      description = "The GPU of both ends, or the owner's and the reader's. Default: 0.")
  List<Integer> ordinals = new ArrayList<>();

  boolean given() {
    return !kinds.isEmpty();
  }

  MemoryKind kind(End end) {
    return end.of(kinds, MemoryKind.HOST);
  }

  int ordinal(End end) {
    return end.of(ordinals, 0);
  }

  /** Refuses the options if that end's memory is not to be had here. */
  Device open(End end, boolean forUcx) {
    if (kinds.size() > 2 || ordinals.size() > 2) {
      throw refusal("--memory and --device take one value, or two as in cuda,host");
    }
    Device device;
    try {
      device = Device.open(kind(end), ordinal(end));
    } catch (IOException e) {
      throw refusal(String.valueOf(e.getMessage()));
    }
    if (forUcx && device.kind() != MemoryKind.HOST) {
      try (Transport probe = Transport.onDevice(Mode.GET.settings(false), 1, device)) {
        Optional<String> obstacle = probe.memoryObstacle();
        if (obstacle.isPresent()) {
          throw refusal(device.kind() + " memory is not available to UCX: " + obstacle.get());
        }
      }
    }
    return device;
  }

  private ParameterException refusal(String reason) {
    return new ParameterException(spec.commandLine(), reason);
  }
}
