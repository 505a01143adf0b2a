package io.skua.transport.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.protocol.Failures;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The ladder to one peer. A transfer that fails on UCX is repeated on TCP, and one that fails on
 * TCP is the engine's to fetch. A rung that failed is tried again after a back-off. Any thread may
 * call it, and none is made to wait.
 */
public final class Peer {
  /** The path in use, which is null before the first transfer, and why it is not a better one. */
  public record Status(@Nullable TransferPath path, String reason) {}

  private final Client client;
  private final String name;
  private final Supplier<CompletableFuture<InetSocketAddress>> locator;
  private final PathLog log;
  private final BackOff ucxBackOff = new BackOff();
  private final BackOff connectBackOff = new BackOff();
  private @Nullable Route route;
  private @Nullable CompletableFuture<Route> connecting;
  private CompletableFuture<Void> upgrade = completedFuture(null);
  private Throwable lastFailure = new IOException("not yet connected");

  Peer(
      Client client,
      String name,
      Supplier<CompletableFuture<InetSocketAddress>> locator,
      PathLog log) {
    this.client = client;
    this.name = name;
    this.locator = locator;
    this.log = log;
  }

  public Status status() {
    return log.status();
  }

  /** Whether its connection ended or could not be made, so that forgetting it leaks nothing. */
  public synchronized boolean isDisconnected() {
    return connecting == null
        && (route == null ? status().path() == TransferPath.STOCK : !route.connection().isOpen());
  }

  /** Brings one buffer's worth, by the best link that works. */
  public CompletableFuture<Batch> transfer(Ask ask) {
    return route().thenCompose(current -> transfer(ask, current, current.best()));
  }

  /** Tries the rungs that failed without waiting out their back-off. Completes when it has. */
  public CompletableFuture<Void> retryNow() {
    synchronized (this) {
      ucxBackOff.reset();
      connectBackOff.reset();
    }
    return route().thenCompose(any -> upgrade()).exceptionally(failure -> null);
  }

  private synchronized CompletableFuture<Void> upgrade() {
    return upgrade;
  }

  private CompletableFuture<Batch> transfer(Ask ask, Route used, Link link) {
    long startNanos = System.nanoTime();
    return client
        .receiver()
        .receive(link, ask)
        .thenApply(batch -> arrived(batch, link, startNanos))
        .exceptionallyCompose(
            failure -> {
              if (Failures.unwrap(failure) instanceof Link.Unavailable) {
                return failedFuture(failure);
              }
              if (link instanceof UcxLink ucx) {
                ucx.close();
                leaveUcx(used, failure);
                return route().thenCompose(next -> transfer(ask, next, next.connection()));
              }
              used.connection().close();
              leaveSkua(failure);
              return failedFuture(failure);
            });
  }

  private Batch arrived(Batch batch, Link link, long startNanos) {
    client.counters().addLatency(System.nanoTime() - startNanos);
    client.counters().bytes(link.path()).add(batch.bytes().remaining());
    synchronized (this) {
      connectBackOff.reset();
      if (link instanceof UcxLink) {
        ucxBackOff.reset();
      }
    }
    return batch;
  }

  private CompletableFuture<Route> route() {
    CompletableFuture<Route> result;
    Runnable begin;
    synchronized (this) {
      long now = System.nanoTime();
      Route current = route;
      if (current != null && current.connection().isOpen()) {
        result = completedFuture(current);
        if (!current.retryUcx() || !upgrade.isDone() || !ucxBackOff.isDue(now)) {
          return result;
        }
        CompletableFuture<Void> attempt = new CompletableFuture<>();
        upgrade = attempt;
        begin =
            () ->
                negotiate(current.connection())
                    .thenAccept(next -> upgraded(current, next))
                    .whenComplete((nothing, failure) -> attempt.complete(null));
      } else if (connecting != null) {
        return connecting;
      } else if (!connectBackOff.isDue(now)) {
        return failedFuture(lastFailure);
      } else {
        CompletableFuture<Route> attempt = new CompletableFuture<>();
        connecting = attempt;
        result = attempt;
        String withoutUcx = current == null || ucxBackOff.isDue(now) ? null : current.detail();
        begin = () -> connect(attempt, withoutUcx);
      }
    }
    // Outside the lock, since whatever waits on a future runs when it completes.
    begin.run();
    return result;
  }

  private void connect(CompletableFuture<Route> attempt, @Nullable String withoutUcx) {
    completedFuture(locator)
        .thenCompose(Supplier::get)
        .thenCompose(address -> client.connect(name, address))
        .thenCompose(
            connection ->
                withoutUcx == null
                    ? negotiate(connection)
                    : completedFuture(new Route(connection, null, withoutUcx, true)))
        .whenComplete(
            (next, failure) -> {
              synchronized (this) {
                connecting = null;
                if (failure == null) {
                  adopt(next);
                } else {
                  leaveSkua(failure);
                }
              }
              if (failure == null) {
                attempt.complete(next);
              } else {
                attempt.completeExceptionally(failure);
              }
            });
  }

  private CompletableFuture<Route> negotiate(Connection connection) {
    if (client.ucx().isPostponed()) {
      return completedFuture(new Route(connection, null, client.ucx().whyPostponed(), true));
    }
    return client
        .ucx()
        .started()
        .thenCompose(ours -> Route.negotiate(connection, ours, client.access(), client.receiver()));
  }

  private synchronized void upgraded(Route from, Route to) {
    if (from.equals(route) && to.connection().isOpen()) {
      adopt(to);
    }
  }

  private synchronized void leaveUcx(Route from, Throwable failure) {
    if (from.equals(route)) {
      adopt(Route.afterUcxFailed(from.connection(), failure));
    }
  }

  private synchronized void adopt(Route next) {
    route = next;
    if (next.ucx() != null) {
      log.onUcx(next.ucx().path(), next.detail());
      return;
    }
    if (next.retryUcx()) {
      ucxBackOff.failed(System.nanoTime());
    }
    log.onFallback(TransferPath.TCP, next.detail());
  }

  private synchronized void leaveSkua(Throwable failure) {
    lastFailure = failure;
    connectBackOff.failed(System.nanoTime());
    log.onFallback(TransferPath.STOCK, Failures.describe(failure));
  }
}
