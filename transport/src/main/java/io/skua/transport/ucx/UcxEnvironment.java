package io.skua.transport.ucx;

import static java.util.stream.Collectors.joining;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.UcxPolicy;
import io.skua.transport.handshake.TransportKind;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpLibrary;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The {@code UCX_*} variables: Skua's defaults, under the user's own. */
final class UcxEnvironment {
  private static final Map<String, String> DEFAULTS =
      Map.of(
          // Otherwise hosts with several cards choose different lanes, and UCX aborts.
          "UCX_IB_PREFER_NEAREST_DEVICE", "n",
          // UCX would use only one of a host's cards for each peer.
          "UCX_MAX_RMA_RAILS", "2",
          // A whole transfer fits in the queue, so sender and receiver need not take turns.
          "UCX_MM_SEG_SIZE", "32k",
          "UCX_MM_FIFO_SIZE", "64",
          "UCX_MM_RX_BUFS_GROW", "80",
          // UCX's default segment makes its tcp three times slower.
          "UCX_TCP_TX_SEG_SIZE", "64k",
          "UCX_TCP_RX_SEG_SIZE", "64k",
          // UCX pairs the endpoints that two workers make to each other. Once one side has given
          // its end up, the other's gets go unanswered until a keepalive finds that out.
          "UCX_KEEPALIVE_INTERVAL", "1s",
          // Without NVLink, UCX would stage a get from a GPU on the same host, and not say so.
          "UCX_CUDA_IPC_ENABLE_GET_ZCOPY", "on",
          // Its monitoring file system would leave a socket and a thread behind.
          "UCX_VFS_ENABLE", "n");

  /** Above this many peers UCX gives rc up, even for a transport that must emulate each get. */
  private static final int MAX_PEERS_BY_RC = 256;

  private UcxEnvironment() {}

  /** With {@code bundled}, it passes the system's UCX over. */
  static UcpLibrary load(boolean bundled) throws UcpException {
    return UcpLibrary.load(DEFAULTS, bundled);
  }

  static UcpContext open(UcpLibrary library, Set<String> transports, UcxPolicy policy)
      throws UcpException {
    boolean rdma = TransportKind.any(TransferPath.RDMA, transports);
    // UCX warns of a device that it does not use, and the reason is logged once already.
    String devices = rdma || transports.contains("tcp") ? devices(policy) : "all";
    // Keepalive adds a datagram lane, on which the request to connect then waits. If the peer
    // never answers it, UCX 1.13 fails an assertion and aborts the process.
    boolean keepalive = !(rdma && library.version().startsWith("1.13."));
    return library.newContext(
        String.join(",", transports), devices, keepalive, expectedPeers(transports));
  }

  /** Planning for many peers makes UCX prefer dc, which needs no queue pair for each of them. */
  static int expectedPeers(Set<String> transports) {
    return transports.contains("dc_mlx5") ? MAX_PEERS_BY_RC : 1;
  }

  static String devices(UcxPolicy policy) {
    return policy.devices().isEmpty() ? list("UCX_NET_DEVICES") : policy.devices();
  }

  /** A list as UCX wants it, however it was typed. If it is not set, "" leaves it to ucx.conf. */
  static String list(String variable) {
    String typed = System.getenv(variable);
    return typed == null ? "" : typed.isBlank() ? "all" : typed.replaceAll("\\s", "");
  }

  /** The user's own choice of transports and devices, for a message. */
  static String selection(Map<String, String> settings, UcxPolicy policy) {
    String devices =
        policy.devices().isEmpty()
            ? "UCX_NET_DEVICES=" + settings.getOrDefault("UCX_NET_DEVICES", "")
            : policy.settingPrefix() + "devices=" + policy.devices();
    return Stream.of("UCX_TLS=" + settings.getOrDefault("UCX_TLS", ""), devices)
        .filter(choice -> !choice.matches(".*=\\s*(all)?\\s*"))
        .collect(joining(" with "));
  }

  /** A variable that direct transfers of device memory need and the user has turned off, or "". */
  static String deviceSettingTurnedOff(Map<String, String> settings) {
    return Stream.of("UCX_PROTO_ENABLE", "UCX_CUDA_IPC_ENABLE_GET_ZCOPY")
        .filter(
            name ->
                !System.getenv()
                    .getOrDefault(name, settings.getOrDefault(name, "y"))
                    .matches("(?i)y|yes|on|1"))
        .findFirst()
        .orElse("");
  }

  /** A peer that sends more than the receiver's segment or queue holds crashes the receiver. */
  static Map<String, String> thatMustMatch(Map<String, String> settings, Set<String> transports) {
    String open =
        transports.stream()
            .filter(name -> TransportKind.pathOf(name).isPresent())
            .collect(joining("|"));
    String names =
        "UCX_((%s)_\\w*(SEG|FIFO|FIFO_ELEM)_SIZE|UNIFIED_MODE|PROTO_ENABLE)"
            .formatted(open.toUpperCase(Locale.ROOT));
    Map<String, String> kept = new TreeMap<>(settings);
    kept.keySet().removeIf(Pattern.compile(names).asMatchPredicate().negate());
    return kept;
  }
}
