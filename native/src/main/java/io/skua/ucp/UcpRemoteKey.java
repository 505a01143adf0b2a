package io.skua.ucp;

import java.util.OptionalLong;

/** A peer's key, unpacked for one endpoint. Close it once no operation uses it any more. */
public final class UcpRemoteKey implements AutoCloseable {
  final long handle;

  UcpRemoteKey(long handle) {
    this.handle = handle;
  }

  /** Whether the peer's memory at that address can be mapped into this process. */
  public boolean canMap(long remote) {
    return map(remote).isPresent();
  }

  /** Where that address of the peer's is in this process, until the key is closed. */
  public OptionalLong map(long remote) {
    long local = Ucp.keyMap(handle, remote);
    return local < 0 ? OptionalLong.empty() : OptionalLong.of(local);
  }

  @Override
  public void close() {
    Ucp.keyDestroy(handle);
  }
}
