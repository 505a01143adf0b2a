package io.skua.ucp;

import java.util.List;

/**
 * A connection to another worker, used by its own worker's thread. The operations return a {@link
 * UcpRequest}. To end it, {@link #abort}, wait for that request, then {@link #close}.
 */
public final class UcpEndpoint implements AutoCloseable {
  private final long handle;
  private final boolean hostOnly;

  UcpEndpoint(long handle, boolean hostOnly) {
    this.handle = handle;
    this.hostOnly = hostOnly;
  }

  public List<Lane> lanes() throws UcpException {
    return Lane.parse(
        Ucp.text("ucp_ep_print_info", (out, size) -> Ucp.endpointInfo(handle, out, size)));
  }

  /** Whether its context knows no memory but the host's. */
  public boolean isHostOnly() {
    return hostOnly;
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
