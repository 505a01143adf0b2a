package io.skua.ucp;

/** A peer's key, unpacked for one endpoint. Close it once no operation uses it any more. */
public final class UcpRemoteKey implements AutoCloseable {
  final long handle;

  UcpRemoteKey(long handle) {
    this.handle = handle;
  }

  /** Whether the peer's memory at that address can be mapped into this process. */
  public boolean canMap(long remote) {
    return Ucp.keyMap(handle, remote) == 0;
  }

  @Override
  public void close() {
    Ucp.keyDestroy(handle);
  }
}
