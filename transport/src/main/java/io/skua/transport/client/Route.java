package io.skua.transport.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.transport.block.TestPattern;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.handshake.Negotiation;
import io.skua.transport.protocol.Failures;
import io.skua.transport.ucx.Ucx;
import io.skua.transport.ucx.UcxDriver;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The links that are open to a peer.
 *
 * @param ucx null if only TCP is
 * @param detail UCX's version, or why there is no UCX link
 * @param retryUcx whether that reason could pass while the connection lasts
 */
record Route(Connection connection, @Nullable UcxLink ucx, String detail, boolean retryUcx) {
  Link best() {
    return ucx == null ? connection : ucx;
  }

  static Route afterUcxFailed(Connection connection, Throwable failure) {
    return new Route(connection, null, "UCX failed: " + Failures.describe(failure), true);
  }

  /** Adds a UCX link to a connection if the pair can have one and it passes a test. Never fails. */
  static CompletableFuture<Route> negotiate(
      Connection connection, Ucx.Started ours, Access access, Receiver receiver) {
    Optional<String> obstacle = Negotiation.obstacle(ours.capabilities(), connection.peer());
    UcxDriver driver = ours.driver();
    if (driver == null || obstacle.isPresent()) {
      return completedFuture(new Route(connection, null, obstacle.orElseThrow(), false));
    }
    if (!receiver.canAffordUcx()) {
      return completedFuture(
          new Route(
              connection,
              null,
              "too many UCX transfers have failed, and their buffers are not yet safe to use",
              access == Access.GET));
    }
    return UcxLink.attach(connection, driver, ours.capabilities(), access)
        .thenCompose(link -> tested(link, receiver))
        .thenApply(link -> new Route(connection, link, ours.capabilities().ucxVersion(), false))
        .exceptionally(failure -> afterUcxFailed(connection, failure));
  }

  private static CompletableFuture<UcxLink> tested(UcxLink link, Receiver receiver) {
    return receiver
        .receive(link, new Ask(TestPattern.blocks(), 0, true))
        .whenComplete(
            (batch, failure) -> {
              if (failure == null) {
                batch.close();
              } else {
                link.close();
              }
            })
        .thenApply(batch -> link);
  }
}
