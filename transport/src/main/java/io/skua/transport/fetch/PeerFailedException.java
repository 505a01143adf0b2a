package io.skua.transport.fetch;

import io.skua.transport.protocol.Failures;
import java.io.IOException;

/**
 * Every rung has failed for one peer. What is undelivered is block {@link Fetch#index} of {@link
 * Fetch#list} and those after it. The fetch goes on with the other peers at the next {@link
 * Fetch#nextBlock}.
 */
public final class PeerFailedException extends IOException {
  private static final long serialVersionUID = 1L;

  private final long delivered;

  PeerFailedException(long delivered, Throwable cause) {
    super(Failures.describe(cause), cause);
    this.delivered = delivered;
  }

  /** How much of that block was read, counting the part that a failed read did fill. */
  public long delivered() {
    return delivered;
  }
}
