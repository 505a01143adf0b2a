package io.skua.transport.ucx;

import static io.skua.transport.config.TransferPath.RDMA;
import static io.skua.transport.config.TransferPath.SHM;
import static java.util.stream.Collectors.joining;

import io.skua.transport.config.TransferPath;
import io.skua.transport.handshake.TransportKind;
import io.skua.transport.memory.OutOfReach;
import io.skua.ucp.Lane;
import io.skua.ucp.PackedKey;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * What follows from the lanes that UCX chose for a peer. A get or put takes a data lane whose
 * domain the key covers. With none, UCX emulates it by messages, on the lane {@code am}.
 *
 * @param hostOnly whether they will never carry a GPU's memory
 */
record Lanes(List<Lane> all, boolean hostOnly) {
  /** Throws if the path would have no true name. */
  TransferPath path() throws IOException {
    if (!sparesTheCard() && onTheCard().findAny().isPresent()) {
      return RDMA;
    }
    return Stream.concat(all.stream().filter(Lanes::carriesData), forMessages())
        .flatMap(lane -> TransportKind.pathOf(lane.transport()).stream())
        .filter(path -> path != RDMA)
        .findFirst()
        .orElseThrow(
            () ->
                new IOException(
                    "UCX chose %s, on which it would emulate each get. Allow it rc, or dc with DEVX"
                        .formatted(names())));
  }

  /** UCX's own names, for a person to read. */
  String names() {
    return all.stream()
        .map(lane -> lane.transport() + "/" + lane.device())
        .distinct()
        .collect(joining(" "));
  }

  /**
   * The part of a peer's key to use. Given all of it, UCX would send the bytes of two processes on
   * one host out to the card and back, at the cost of the traffic between hosts.
   */
  byte[] usable(byte[] peerKey) {
    long cards = onTheCard().mapToLong(lane -> 1L << lane.peerDomain()).reduce(0, (a, b) -> a | b);
    return cards != 0 && sparesTheCard() ? PackedKey.without(peerKey, cards) : peerKey;
  }

  /** Whether a GPU's memory is reached by mapping it, which UCX prefers to any card. */
  boolean hasIpc() {
    return all.stream().anyMatch(lane -> TransportKind.isIpc(lane.transport()));
  }

  /** Without it, UCX would stage a GPU's bytes itself, in small pieces and without a word. */
  void requireGpuDirect(byte[] localKey, byte[] peerKey) throws OutOfReach {
    if (onTheCard()
        .noneMatch(
            lane ->
                PackedKey.covers(localKey, lane.domain())
                    && PackedKey.covers(peerKey, lane.peerDomain()))) {
      throw new OutOfReach(
          "no RDMA card reaches both buffers (GPUDirect), and IPC needs two processes on one host");
    }
  }

  /** The card may be the only direct way between two GPUs, even on one host. */
  private boolean sparesTheCard() {
    return hostOnly && forMessages().anyMatch(lane -> TransportKind.is(SHM, lane.transport()));
  }

  private Stream<Lane> onTheCard() {
    return all.stream()
        .filter(lane -> carriesData(lane) && TransportKind.is(RDMA, lane.transport()));
  }

  private Stream<Lane> forMessages() {
    return all.stream().filter(lane -> lane.roles().contains("am"));
  }

  private static boolean carriesData(Lane lane) {
    return lane.roles().stream()
        .anyMatch(role -> role.startsWith("rma_bw#") || role.equals(Lane.GET));
  }
}
