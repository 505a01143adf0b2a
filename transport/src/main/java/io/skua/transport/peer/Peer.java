package io.skua.transport.peer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.link.Link;
import io.skua.transport.protocol.Failures;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The ladder to one peer: a rung for each link that it could have, the best first. The lowest is
 * the TCP connection, which the others need. A {@link Standing} holds each rung's state, and this
 * class only feeds it events and opens what is due. Any thread may call it, and none waits.
 */
public final class Peer {
  /** The path in use, which is null before the first contact, and why it is not a better one. */
  public record Status(@Nullable TransferPath path, String reason) {}

  /** What a fetch is to do just now. */
  public sealed interface Choice {}

  /** Ask by this link. */
  public record Use(Link link) implements Choice {}

  /** Choose again once this completes, which is soon. */
  public record Wait(CompletableFuture<Void> change) implements Choice {}

  /** No link of Skua's is to be had. */
  public record Leave(String reason) implements Choice {}

  private static final class Rung {
    final Dialer dialer;
    Standing standing = Standing.FRESH;
    @Nullable Link link;

    Rung(Dialer dialer) {
      this.dialer = dialer;
    }
  }

  private final List<Rung> rungs;
  private final Rung lowest;
  private final List<Rung> needed;
  private final LongSupplier clock;
  private final Executor loop;
  private final PathLog log;
  private final AtomicInteger bytesInFlight = new AtomicInteger();
  private CompletableFuture<Void> change = new CompletableFuture<>();

  /**
   * Nothing connects until it is used. Dialers and waiters run on {@code loop}, outside locks.
   *
   * @param neededRungs how many rungs, from the lowest up, a fetch cannot do without
   */
  public Peer(
      List<Dialer> dialers, int neededRungs, LongSupplier nanoClock, Executor loop, PathLog log) {
    rungs = dialers.stream().map(Rung::new).toList();
    lowest = rungs.get(rungs.size() - 1);
    needed = rungs.subList(rungs.size() - neededRungs, rungs.size());
    this.clock = nanoClock;
    this.loop = loop;
    this.log = log;
  }

  /** Gives the best link that is known to work, and probes any better one that is due. */
  public Choice choose() {
    return chooseFrom(0);
  }

  /** The same, for a fetch that cannot use the rungs above some index. That changes no path. */
  public synchronized Choice chooseFrom(int best) {
    Choice choice = consider(lowest);
    String reason = "";
    if (choice instanceof Use) {
      for (Rung rung : rungs.subList(best, rungs.size())) {
        choice = consider(rung);
        if (!(choice instanceof Leave passed)) {
          break;
        }
        reason = passed.reason();
      }
    }
    if (choice instanceof Use use && best == 0) {
      log.took(use.link().path(), use.link().detail(), use.link() == lowest.link ? reason : "");
    } else if (choice instanceof Leave leave) {
      log.took(TransferPath.STOCK, "", leave.reason());
    }
    return choice;
  }

  private Choice consider(Rung rung) {
    long now = clock.getAsLong();
    if (rung.link != null && !rung.link.isOpen()) {
      String why = rung.link.explain(new IOException("the peer closed the connection"));
      drop(rung, rung.standing.lost(now, why));
    }
    if (rung.standing.isDue(now)) {
      rung.standing = rung.standing.opening(needed.contains(rung));
      dial(rung, lowest.link);
    }
    if (rung.link != null) {
      return new Use(rung.link);
    }
    return rung.standing.phase() == Standing.Phase.AWAITED
        ? new Wait(change)
        : new Leave(rung.standing.reason());
  }

  private void dial(Rung rung, @Nullable Link below) {
    Standing attempt = rung.standing;
    try {
      completedFuture(rung.dialer)
          .thenComposeAsync(dialer -> dialer.open(below, why -> late(rung, attempt, why)), loop)
          .whenComplete((link, failure) -> dialed(rung, link, failure));
    } catch (RejectedExecutionException e) {
      rung.standing = attempt.failed(clock.getAsLong(), "Skua is stopping");
    }
  }

  @SuppressWarnings("ReferenceEquality") // An earlier attempt's alarm must not end a later wait.
  private synchronized void late(Rung rung, Standing attempt, String why) {
    if (rung.standing == attempt) {
      rung.standing = attempt.late(why);
      changed();
    }
  }

  private synchronized void dialed(Rung rung, @Nullable Link link, @Nullable Throwable failure) {
    if (failure == null) {
      rung.link = link;
      rung.standing = rung.standing.opened(clock.getAsLong());
      if (rung == lowest) {
        rungs.forEach(other -> other.standing = other.standing.reconnected());
      }
    } else if (Failures.unwrap(failure) instanceof Link.RuledOut) {
      rung.standing = rung.standing.ruledOut(Failures.describe(failure));
    } else {
      rung.standing = rung.standing.failed(clock.getAsLong(), Failures.describe(failure));
    }
    changed();
    choose();
  }

  private void changed() {
    CompletableFuture<Void> past = change;
    change = new CompletableFuture<>();
    try {
      past.completeAsync(() -> null, loop);
    } catch (RejectedExecutionException e) {
      past.complete(null);
    }
  }

  /** Hears that a link has brought real bytes. */
  public synchronized void delivered(Link link) {
    for (Rung rung : rungs) {
      if (rung.link == link) {
        rung.standing = rung.standing.delivered();
        lowest.standing = lowest.link == null ? lowest.standing : lowest.standing.delivered();
      }
    }
  }

  /** Hears that a transfer has failed. Those that fail together count once. */
  public synchronized void failed(Link link, Throwable failure) {
    Throwable cause = Failures.unwrap(failure);
    boolean stalled = cause instanceof Link.Stalled || cause.getCause() instanceof Link.Stalled;
    for (Rung rung : rungs) {
      if (rung.link == link) {
        long now = clock.getAsLong();
        String why = link.explain(cause);
        drop(rung, stalled ? rung.standing.failed(now, why) : rung.standing.lost(now, why));
      }
    }
  }

  private static void drop(Rung rung, Standing next) {
    requireNonNull(rung.link).close();
    rung.link = null;
    rung.standing = next;
  }

  /** Tries the rungs that failed without waiting out their pause. Completes when it has. */
  public synchronized CompletableFuture<Void> retryNow() {
    rungs.forEach(rung -> rung.standing = rung.standing.rested());
    choose();
    return settled();
  }

  private synchronized CompletableFuture<Void> settled() {
    return rungs.stream().anyMatch(rung -> rung.standing.isOpening())
        ? change.thenCompose(done -> settled())
        : completedFuture(null);
  }

  public Status status() {
    return log.status();
  }

  /** Why the best rung is not in use, or empty if it is. */
  public synchronized String obstacleOfBest() {
    return rungs.get(0).standing.reason();
  }

  /** Whether its connection ended or could not be made, so that forgetting it leaks nothing. */
  public synchronized boolean isDisconnected() {
    return lowest.link == null
        ? lowest.standing.phase() == Standing.Phase.DOWN
        : !lowest.link.isOpen();
  }

  /** How much of the process's budget is waiting for this peer. */
  public AtomicInteger bytesInFlight() {
    return bytesInFlight;
  }
}
