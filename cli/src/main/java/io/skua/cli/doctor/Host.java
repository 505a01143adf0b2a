package io.skua.cli.doctor;

import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.ucx.HostLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host has and allows, as far as that can be read without UCX.
 *
 * @param gpus for each type, how many there are, or why there are none
 * @param lockedMemoryBytes null for no limit
 * @param environment the user's own {@code UCX_*} variables
 */
record Host(
    List<Port> rdmaPorts,
    Map<String, String> gpus,
    @Nullable Long lockedMemoryBytes,
    long sharedMemoryFreeBytes,
    Map<String, String> environment) {
  /** A port of an RDMA device, named as {@code spark.shuffle.skua.devices} takes it. */
  record Port(String name, String state, String linkLayer, String rate) {}

  static Host read() throws IOException {
    HostLimits limits = HostLimits.read();
    List<Port> ports = new ArrayList<>();
    for (String device : limits.rdmaDevices()) {
      try (Stream<Path> folders = Files.list(Path.of("/sys/class/infiniband", device, "ports"))) {
        for (Path port : folders.sorted().toList()) {
          ports.add(
              new Port(
                  device + ":" + port.getFileName(),
                  attribute(port, "state").replaceFirst("^\\d+: ", ""),
                  attribute(port, "link_layer"),
                  attribute(port, "rate")));
        }
      }
    }
    Map<String, String> environment = new TreeMap<>(System.getenv());
    environment.keySet().removeIf(name -> !name.startsWith("UCX_"));
    return new Host(
        ports,
        new TreeMap<>(Map.of("cuda", gpus(MemoryKind.CUDA), "rocm", gpus(MemoryKind.ROCM))),
        limits.lockableBytes() == Long.MAX_VALUE ? null : limits.lockableBytes(),
        limits.sharedMemoryBytes(),
        environment);
  }

  /** The kernel refuses to give the rate of a port that is down. */
  private static String attribute(Path port, String name) {
    try {
      return Files.readString(port.resolve(name)).strip();
    } catch (IOException e) {
      return "unknown";
    }
  }

  private static String gpus(MemoryKind kind) {
    try {
      return Device.count(kind) + " found";
    } catch (IOException e) {
      return String.valueOf(e.getMessage());
    }
  }
}
