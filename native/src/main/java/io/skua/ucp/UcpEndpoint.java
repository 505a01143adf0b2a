package io.skua.ucp;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A connection to another worker, used by its own worker's thread. The operations return a {@link
 * UcpRequest}. To end it, {@link #abort}, wait for that request, then {@link #close}.
 */
public final class UcpEndpoint implements AutoCloseable {
  /**
   * One transport of an endpoint.
   *
   * @param roles UCX's names for what it is used for, such as {@code am}
   * @param domain the index of its memory domain here
   * @param peerDomain the same, in the peer
   */
  public record Lane(
      String transport, String device, List<String> roles, int domain, int peerDomain) {
    /** Whether both packed keys register their memory with this lane's devices. */
    public boolean reaches(byte[] localKey, byte[] peerKey) {
      return covers(localKey, domain) && covers(peerKey, peerDomain);
    }

    /** A packed key starts with the set of its memory domains, as 64 bits. */
    private static boolean covers(byte[] key, int index) {
      return (ByteBuffer.wrap(key).order(ByteOrder.nativeOrder()).getLong() >> index & 1) == 1;
    }
  }

  // ucp_ep_query would do, but before UCX 1.14 it succeeds without filling anything in.
  private static final Pattern LANE =
      Pattern.compile(
          "lane\\[\\d+]: +\\d+:(\\w+)/(\\S+)\\.\\d+ md\\[(\\d+)] .*-> md\\[(\\d+)]\\S* *(.*)");

  private final long handle;

  UcpEndpoint(long handle) {
    this.handle = handle;
  }

  public List<Lane> lanes() throws UcpException {
    String info = Ucp.text("ucp_ep_print_info", (out, size) -> Ucp.endpointInfo(handle, out, size));
    return LANE.matcher(info)
        .results()
        .map(
            m ->
                new Lane(
                    m.group(1),
                    m.group(2),
                    List.of(m.group(5).split(" +")),
                    Integer.parseInt(m.group(3)),
                    Integer.parseInt(m.group(4))))
        .toList();
  }

  /** Throws if UCX has found the peer to be gone. */
  public void checkPeer() throws UcpException {
    Ucp.check("UCX endpoint", Ucp.endpointStatus(handle));
  }

  /** Unpacks a peer's key. UCX crashes on one that is not whole. */
  public UcpRemoteKey unpackKey(byte[] packed) throws UcpException {
    return new UcpRemoteKey(Ucp.check("ucp_ep_rkey_unpack", Ucp.keyUnpack(handle, packed)));
  }

  /** Starts reading the peer's memory. UCX does not check either range against its registration. */
  public long get(UcpMemory memory, long local, long length, UcpRemoteKey key, long remote)
      throws UcpException {
    return Ucp.check(
        "ucp_get_nbx", Ucp.get(handle, memory.handle, local, length, remote, key.handle));
  }

  /** Starts writing the peer's memory. The bytes are there only once a later flush completes. */
  public long put(UcpMemory memory, long local, long length, UcpRemoteKey key, long remote)
      throws UcpException {
    return Ucp.check(
        "ucp_put_nbx", Ucp.put(handle, memory.handle, local, length, remote, key.handle));
  }

  public long flush() throws UcpException {
    return Ucp.check("ucp_ep_flush_nbx", Ucp.flush(handle));
  }

  /**
   * Starts a forced close. Its completion does not mean that operations have stopped: a get can
   * write until its own request has failed or completed.
   */
  public long abort() throws UcpException {
    return Ucp.check("ucp_ep_close_nbx", Ucp.endpointAbort(handle));
  }

  @Override
  public void close() {
    Ucp.endpointFree(handle);
  }
}
