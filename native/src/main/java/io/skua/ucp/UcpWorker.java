package io.skua.ucp;

/** A UCP worker. Only the thread that made it may use it, except for {@link #wake}. */
public final class UcpWorker implements AutoCloseable {
  private final long handle;
  private final boolean hostOnly;

  UcpWorker(long handle, boolean hostOnly) {
    this.handle = handle;
    this.hostOnly = hostOnly;
  }

  public byte[] address() throws UcpException {
    return Ucp.output(
        "ucp_worker_get_address", (out, size) -> Ucp.workerAddress(handle, out, size));
  }

  /** Connects to another worker. UCX crashes on an address that is not whole. */
  public UcpEndpoint connect(byte[] address) throws UcpException {
    return new UcpEndpoint(
        Ucp.check("ucp_ep_create", Ucp.endpointCreate(handle, address)), hostOnly);
  }

  /** Advances communication, and returns whether anything happened. */
  public boolean progress() {
    return Ucp.workerProgress(handle) != 0;
  }

  /**
   * Sleeps until there is something to progress, {@link #wake} is called, or the time is up.
   *
   * @return false, at once, if UCX has unfinished work and so cannot sleep
   */
  public boolean await(int timeoutMillis) throws UcpException {
    int status = Ucp.workerWait(handle, timeoutMillis);
    if (status == Ucp.BUSY) {
      return false;
    }
    Ucp.check("ucp_worker_arm", status);
    return true;
  }

  /** Ends the current or the next {@link #await}. Any thread may call it, until {@link #close}. */
  public void wake() {
    Ucp.workerSignal(handle);
  }

  @Override
  public void close() {
    Ucp.workerDestroy(handle);
  }
}
