package io.skua.transport.handshake;

import static io.skua.transport.config.TransferPath.SHM;
import static io.skua.transport.config.TransferPath.UCX_TCP;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Decides whether two processes may try UCX. UCX answers a mismatch with a crash, so ask first. */
public final class Negotiation {
  private Negotiation() {}

  /** Returns why the pair must use TCP, or nothing if it may use UCX. Both ends reach the same. */
  public static Optional<String> obstacle(Capabilities ours, Capabilities theirs) {
    if (!ours.hasUcx()) {
      return Optional.of(ours.obstacle());
    }
    if (!theirs.hasUcx()) {
      return Optional.of("on the peer, " + theirs.obstacle());
    }
    if (!series(ours.ucxVersion()).equals(series(theirs.ucxVersion()))) {
      return Optional.of(
          "UCX is %s here and %s on the peer. Install the same release on both"
              .formatted(ours.ucxVersion(), theirs.ucxVersion()));
    }
    if (!differing(ours, theirs).isEmpty()) {
      return Optional.of(
          "UCX has %s here and %s on the peer. Set the same values on both, also in any ucx.conf"
              .formatted(differing(ours, theirs), differing(theirs, ours)));
    }
    return transportObstacle(ours, theirs);
  }

  /** Returns why the pair's own memory must be staged through the pools, or nothing. */
  public static Optional<String> directObstacle(Capabilities ours, Capabilities theirs) {
    Optional<String> noUcx = obstacle(ours, theirs);
    if (noUcx.isPresent()) {
      return noUcx;
    }
    if (!ours.memory().equals(theirs.memory())) {
      return Optional.of(
          "this end has %s memory and the peer has %s".formatted(ours.memory(), theirs.memory()));
    }
    if (!ours.memoryObstacle().isEmpty()) {
      return Optional.of(ours.memoryObstacle());
    }
    return theirs.memoryObstacle().isEmpty()
        ? Optional.empty()
        : Optional.of("on the peer, " + theirs.memoryObstacle());
  }

  private static Optional<String> transportObstacle(Capabilities ours, Capabilities theirs) {
    Set<String> common = new TreeSet<>(ours.transports());
    common.retainAll(theirs.transports());
    Location here = ours.location();
    Location there = theirs.location();
    boolean sameHost = here.host().equals(there.host());
    boolean sameContainer = sameHost && here.container().equals(there.container());
    if (sameContainer && TransportKind.any(SHM, common)) {
      // UCX will choose shared memory for this pair, and has no fallback if that fails.
      if (!here.user().equals(there.user())) {
        return Optional.of(
            "shared memory needs one user, but this is uid %s and the peer is uid %s"
                .formatted(here.user(), there.user()));
      }
      return here.network().equals(there.network())
          ? Optional.empty()
          : Optional.of("shared memory needs one network namespace, and the peer is in another");
    }
    if (TransportKind.anyOneSided(common) || TransportKind.any(UCX_TCP, common)) {
      return Optional.empty();
    }
    String apart =
        sameContainer
            ? "the two have no shared-memory transport in common"
            : sameHost ? "the peer is in another container" : "the peer is on another host";
    return Optional.of(apart + ", and " + rdmaObstacle(ours, theirs));
  }

  private static String rdmaObstacle(Capabilities ours, Capabilities theirs) {
    if (!ours.obstacle().isEmpty()) {
      return ours.obstacle();
    }
    if (!theirs.obstacle().isEmpty()) {
      return "on the peer, " + theirs.obstacle();
    }
    return "UCX has %s here and %s on the peer. Set UCX_TLS alike on both"
        .formatted(new TreeSet<>(ours.transports()), new TreeSet<>(theirs.transports()));
  }

  /** A setting that only one end has is of a transport that the two will not use. */
  private static List<String> differing(Capabilities these, Capabilities others) {
    return these.settings().entrySet().stream()
        .filter(
            one ->
                !one.getValue()
                    .equals(others.settings().getOrDefault(one.getKey(), one.getValue())))
        .map(Object::toString)
        .sorted()
        .toList();
  }

  /** Addresses and keys keep their format only within a series, such as 1.13. */
  private static String series(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
