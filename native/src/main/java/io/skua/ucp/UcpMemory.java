package io.skua.ucp;

/** A registration. Closing it does not revoke the keys that peers hold. */
public final class UcpMemory implements AutoCloseable {
  private final long context;
  final long handle;

  UcpMemory(long context, long handle) {
    this.context = context;
    this.handle = handle;
  }

  public long address() throws UcpException {
    return Ucp.check("ucp_mem_query", Ucp.memoryAddress(handle));
  }

  /** The remote key, which lets whoever holds it both read and write this memory. */
  public byte[] packKey() throws UcpException {
    return Ucp.output("ucp_rkey_pack", (out, size) -> Ucp.keyPack(context, handle, out, size));
  }

  @Override
  public void close() {
    Ucp.memoryUnmap(context, handle);
  }
}
