package io.skua.transport.handshake;

import io.skua.transport.config.TransferPath;
import java.util.Collection;
import java.util.Optional;
import java.util.regex.Pattern;

/** Sorts UCX's names for transports into Skua's paths. */
public final class TransportKind {
  private static final Pattern SHARED_MEMORY = Pattern.compile("posix|sysv|xpmem");
  private static final Pattern FABRIC = Pattern.compile("(rc|ud)_verbs|(rc|dc|ud)_mlx5");

  private TransportKind() {}

  /**
   * Empty for a transport that cannot connect two processes by itself, such as cma or self, and for
   * one that Skua cannot use, such as srd, which has no event to wake a sleeping worker.
   */
  public static Optional<TransferPath> pathOf(String transport) {
    if (SHARED_MEMORY.matcher(transport).matches()) {
      return Optional.of(TransferPath.SHM);
    }
    if (FABRIC.matcher(transport).matches()) {
      return Optional.of(TransferPath.RDMA);
    }
    return transport.equals("tcp") ? Optional.of(TransferPath.UCX_TCP) : Optional.empty();
  }

  public static boolean is(TransferPath path, String transport) {
    return pathOf(transport).equals(Optional.of(path));
  }

  public static boolean any(TransferPath path, Collection<String> transports) {
    return transports.stream().anyMatch(transport -> is(path, transport));
  }

  /** Whether the card itself can get and put by any. UCX needs ud only to connect the others. */
  public static boolean anyOneSided(Collection<String> transports) {
    return transports.stream()
        .anyMatch(name -> is(TransferPath.RDMA, name) && !name.startsWith("ud_"));
  }

  /** Whether it shares a GPU's memory between the processes of a host. */
  public static boolean isIpc(String transport) {
    return transport.endsWith("_ipc");
  }
}
