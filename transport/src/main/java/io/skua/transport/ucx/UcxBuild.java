package io.skua.transport.ucx;

import io.skua.transport.memory.MemoryKind;

/**
 * The system's UCX or the jar's, and what a trial found that it can do on this host.
 *
 * @param version empty if it did not load
 */
record UcxBuild(boolean bundled, String version, TransportChoice choice) {
  /** What another build might do better, or empty. */
  String shortcoming(MemoryKind kind) {
    return choice.transports().isEmpty() || choice.isUnfitForDevices()
        ? choice.obstacle()
        : deviceObstacle(kind);
  }

  /** Starting counts most, then RDMA, and then a GPU's memory. */
  boolean beats(UcxBuild other, MemoryKind kind) {
    return rank(kind) > other.rank(kind);
  }

  private int rank(MemoryKind kind) {
    return choice.transports().isEmpty()
        ? 0
        : 1 + (choice.isUnfitForDevices() ? 0 : 2) + (deviceObstacle(kind).isEmpty() ? 1 : 0);
  }

  private String deviceObstacle(MemoryKind kind) {
    return DeviceSupport.of(kind, choice.transports(), version, "").obstacle();
  }
}
