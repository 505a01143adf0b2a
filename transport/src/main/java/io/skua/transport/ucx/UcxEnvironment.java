package io.skua.transport.ucx;

import static java.util.stream.Collectors.joining;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.UcxPolicy;
import io.skua.transport.handshake.TransportKind;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpLibrary;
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

  /** A peer that sends more than the receiver's segment or queue holds crashes the receiver. */
  private static final Pattern MUST_MATCH =
      Pattern.compile("UCX_(\\w*(SEG_SIZE|FIFO_SIZE|FIFO_ELEM_SIZE)|UNIFIED_MODE|PROTO_ENABLE)");

  private UcxEnvironment() {}

  static UcpLibrary load() throws UcpException {
    return UcpLibrary.load(DEFAULTS);
  }

  static UcpContext open(Set<String> transports, UcxPolicy policy) throws UcpException {
    UcpLibrary library = load();
    boolean rdma = TransportKind.any(TransferPath.RDMA, transports);
    // UCX warns of a device that it does not use, and the reason is logged once already.
    String devices = rdma || transports.contains("tcp") ? devices(policy) : "all";
    // Keepalive adds a datagram lane, on which the request to connect then waits. If the peer
    // never answers it, UCX 1.13 fails an assertion and aborts the process.
    boolean keepalive = !(rdma && library.version().startsWith("1.13."));
    return library.newContext(String.join(",", transports), devices, keepalive);
  }

  static String devices(UcxPolicy policy) {
    return policy.devices().isEmpty() ? orAll("UCX_NET_DEVICES") : policy.devices();
  }

  /** A list as UCX wants it, however it was typed. */
  static String orAll(String variable) {
    String list = System.getenv().getOrDefault(variable, "").replaceAll("\\s", "");
    return list.isEmpty() ? "all" : list;
  }

  /** The user's own choice of transports and devices, for a message. */
  static String selection(UcxPolicy policy) {
    String source =
        policy.devices().isEmpty() ? "UCX_NET_DEVICES" : policy.settingPrefix() + "devices";
    return Stream.of("UCX_TLS=" + orAll("UCX_TLS"), source + "=" + devices(policy))
        .filter(choice -> !choice.endsWith("=all"))
        .collect(joining(" with "));
  }

  /** A variable that direct transfers of device memory need and the user has turned off, or "". */
  static String deviceSettingTurnedOff() {
    return Stream.of("UCX_PROTO_ENABLE", "UCX_CUDA_IPC_ENABLE_GET_ZCOPY")
        .filter(name -> !System.getenv().getOrDefault(name, "y").matches("(?i)y|yes|on|1"))
        .findFirst()
        .orElse("");
  }

  static String settingsThatMustMatch() {
    Map<String, String> settings = new TreeMap<>(DEFAULTS);
    settings.putAll(System.getenv());
    settings.keySet().removeIf(MUST_MATCH.asMatchPredicate().negate());
    return settings.entrySet().stream().map(Object::toString).collect(joining(" "));
  }
}
