package io.skua.transport.memory;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/**
 * A transfer failed, but may yet touch its local memory. A put that was never acknowledged can
 * still land. So can a get in a peer's full shared-memory queue, which outlives a forced close.
 */
public final class StillInUse extends IOException {
  private static final long serialVersionUID = 1L;

  private final transient CompletableFuture<Void> safe;

  public StillInUse(String reason, Throwable cause, CompletableFuture<Void> safe) {
    super(reason, cause);
    this.safe = safe;
  }

  /** Runs the action once the transfer has let go of the memory, which may be never. */
  public void whenSafe(Runnable action) {
    safe.thenRun(action);
  }
}
