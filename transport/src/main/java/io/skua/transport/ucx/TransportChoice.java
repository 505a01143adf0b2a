package io.skua.transport.ucx;

import static io.skua.transport.config.TransferPath.RDMA;
import static io.skua.transport.config.TransferPath.SHM;
import static io.skua.transport.config.TransferPath.UCX_TCP;

import io.skua.transport.config.UcxPolicy;
import io.skua.transport.handshake.TransportKind;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;

/**
 * The UCX transports to open.
 *
 * @param transports empty if UCX is of no use here
 * @param obstacle why it is of no use, or else why RDMA is left out, or else empty
 */
record TransportChoice(Set<String> transports, String obstacle) {
  private static final String NO_DEVICE = "this host has no RDMA device";

  /** UCX's own receive pools, which an RDMA device pins on top of Skua's slabs. */
  private static final long VERBS_POOL_BYTES = 64 << 20;

  private static final long SHARED_MEMORY_BYTES = 16 << 20;

  /**
   * Chooses among the transports that the user's settings select.
   *
   * @param available what this UCX finds on this host
   * @param selected the part of that which {@code UCX_TLS} and {@code UCX_NET_DEVICES} leave
   * @param selection those variables as the user set them, or empty
   */
  static TransportChoice of(
      Set<String> available,
      Set<String> selected,
      String selection,
      UcxPolicy policy,
      HostLimits host) {
    Set<String> chosen = new TreeSet<>(selected);
    String noRdma = rdmaObstacle(available, selected, selection, policy, host);
    if (!noRdma.isEmpty()) {
      chosen.removeIf(transport -> TransportKind.is(RDMA, transport));
    }
    if (!policy.allowTcp() || !policy.allowFabric()) {
      chosen.remove("tcp");
    }
    boolean shmFull = host.sharedMemoryBytes() < SHARED_MEMORY_BYTES;
    if (shmFull) {
      chosen.remove("posix");
    }
    // System V segments are open to the whole group, so they need trust and to be singled out.
    if (selected.contains("posix") || !policy.allowFabric()) {
      chosen.remove("sysv");
    }
    if (TransportKind.any(SHM, chosen)
        || TransportKind.any(RDMA, chosen)
        || TransportKind.any(UCX_TCP, chosen)) {
      boolean wantsTcp = policy.allowTcp() && !TransportKind.any(RDMA, available);
      return new TransportChoice(chosen, noRdma + (wantsTcp ? tcpAdvice(selected, policy) : ""));
    }
    if (shmFull && selected.contains("posix")) {
      return unusable(
          "/dev/shm has %d KiB free and UCX needs %d MiB. Enlarge it or clear it. Also, %s"
              .formatted(host.sharedMemoryBytes() >> 10, SHARED_MEMORY_BYTES >> 20, noRdma));
    }
    if (TransportKind.any(RDMA, selected) || selection.isEmpty()) {
      return unusable("UCX has no shared-memory transport, and " + noRdma);
    }
    return unusable(
        "%s selects no transport that Skua can use; UCX has %s here%s. Correct it or unset it"
            .formatted(
                selection,
                new TreeSet<>(available),
                selected.contains("sysv")
                    ? policy.advice(", and sysv needs %strustedFabric=true")
                    : tcpAdvice(selected, policy)));
  }

  /** Names just the settings that keep UCX's own tcp closed. */
  private static String tcpAdvice(Set<String> selected, UcxPolicy policy) {
    StringJoiner missing =
        new StringJoiner(" and ", ", and UCX's tcp needs ", "").setEmptyValue("");
    if (!policy.allowTcp()) {
      missing.add("%sucxTcp=true");
    }
    if (!policy.allowFabric()) {
      missing.add("%strustedFabric=true");
    }
    return selected.contains("tcp") ? policy.advice(missing.toString()) : "";
  }

  /** Shared memory could hide this for as long as every peer is on this host. */
  boolean leavesRdmaDevicesIdle() {
    return !transports.isEmpty() && !obstacle.isEmpty() && !obstacle.startsWith(NO_DEVICE);
  }

  static TransportChoice unusable(String obstacle) {
    return new TransportChoice(Set.of(), obstacle);
  }

  private static String rdmaObstacle(
      Set<String> available,
      Set<String> selected,
      String selection,
      UcxPolicy policy,
      HostLimits host) {
    if (!TransportKind.any(RDMA, available)) {
      return host.rdmaDevices().isEmpty()
          ? NO_DEVICE
          : ("this host has RDMA devices %s, but UCX can use none. Check that a port is active, and"
                  + " install UCX's verbs module and the device's provider (libucx0 and"
                  + " ibverbs-providers, or ucx-ib)")
              .formatted(host.rdmaDevices());
    }
    if (!TransportKind.any(RDMA, selected)) {
      return "%s selects none of the RDMA devices %s. Name each with its port, as in mlx5_0:1, or unset it"
          .formatted(selection, host.rdmaDevices());
    }
    if (!policy.allowFabric()) {
      return UcxPolicy.untrusted(policy.settingPrefix());
    }
    long needed = policy.registeredBytes() + VERBS_POOL_BYTES;
    if (host.lockableBytes() < needed) {
      return "RDMA is off: the locked-memory limit is %d KiB and Skua needs %d MiB. Raise \"ulimit -l\""
          .formatted(host.lockableBytes() >> 10, needed >> 20);
    }
    return "";
  }
}
