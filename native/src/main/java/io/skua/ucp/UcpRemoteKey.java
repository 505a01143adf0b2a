package io.skua.ucp;

import java.util.OptionalLong;

/** A peer's key, unpacked for one endpoint. Close it once no operation uses it any more. */
public final class UcpRemoteKey implements AutoCloseable {
  final long handle;

  UcpRemoteKey(long handle) {
    this.handle = handle;
  }

  /**
   * Where that address of the peer's is in this process, if it can be mapped. Host memory stays
   * there until the key is closed, and a GPU's until any endpoint to that peer is.
   */
  public OptionalLong map(long remote) {
    long local = Ucp.keyMap(handle, remote);
    return local < 0 ? OptionalLong.empty() : OptionalLong.of(local);
  }

  @Override
  public void close() {
    Ucp.keyDestroy(handle);
  }
}
