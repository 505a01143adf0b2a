package io.skua.transport.handshake;

import io.skua.transport.config.TransferPath;
import java.util.Collection;
import java.util.Optional;
import java.util.regex.Pattern;

/** Sorts UCX's names for transports into Skua's paths. */
public final class TransportKind {
  private static final Pattern SHARED_MEMORY = Pattern.compile("posix|sysv|xpmem");
  private static final Pattern FABRIC = Pattern.compile("(rc|dc|ud|srd|ugni|gga)(_.*)?");

  private TransportKind() {}

  /** Empty for a transport that cannot connect two processes by itself, such as cma or self. */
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

  /** Whether it shares a GPU's memory between the processes of a host. */
  public static boolean isIpc(String transport) {
    return transport.endsWith("_ipc");
  }
}
