package io.skua.transport.fetch;

import io.skua.transport.config.Requirement;
import io.skua.transport.config.TransferPath;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * How long a task waits for a better rung when it first meets a peer. After that it takes a lower
 * one, while the better one is opened in the background.
 *
 * @param forTcp how long Skua's port may leave a request to connect unanswered
 */
public record Patience(Duration forTcp, Duration forUcx) {
  /** It outlasts one lost packet, which the kernel sends again after a second. */
  private static final Duration MOMENT = Duration.ofMillis(1500);

  /** Whoever has raised the timeout, for hosts that are slow or busy, also gives UCX longer. */
  private static final int MOMENTS_IN_A_TIMEOUT = 20;

  /** A task waits in earnest only for a rung that it cannot do without. */
  public static Patience of(TransferPath required, Duration timeout) {
    Duration earnest = timeout.multipliedBy(2);
    Duration brief = Collections.max(List.of(MOMENT, timeout.dividedBy(MOMENTS_IN_A_TIMEOUT)));
    return new Patience(
        required == TransferPath.STOCK ? MOMENT : earnest,
        Requirement.isMet(required, TransferPath.TCP, false) ? brief : earnest);
  }
}
