package io.skua.transport.link;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.skua.transport.block.TestPattern;
import io.skua.transport.handshake.Negotiation;
import io.skua.transport.memory.Pool;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.ucx.Ucx;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens UCX links, each tried with a test transfer before it is trusted. Any thread may call it.
 */
public record UcxOpener(Ucx ucx, UcxLink.Shared shared, Pool receiving) {
  private static final Logger LOG = LoggerFactory.getLogger("io.skua.transport.Paths");

  /** Adds a link to a connection. It fails with the reason for staying on TCP. */
  public CompletableFuture<Link> open(Connection connection) {
    if (ucx.isPostponed()) {
      return failedFuture(new IOException(ucx.whyPostponed()));
    }
    if (receiving.isHalfRetired() || shared.spare().isHalfRetired()) {
      return failedFuture(
          new IOException(
              "too many UCX transfers have failed, and their buffers are not yet safe to use"));
    }
    return ucx.started()
        .thenCompose(
            ours ->
                UcxLink.attach(
                    shared,
                    connection,
                    ours,
                    theirs -> Negotiation.obstacle(ours.capabilities(), theirs)))
        .thenCompose(UcxOpener::tested)
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    Failures.unwrap(failure) instanceof Link.RuledOut
                        ? failure
                        : new IOException("UCX failed: " + Failures.describe(failure), failure)));
  }

  private static CompletableFuture<Link> tested(UcxLink link) {
    Ask ask = new Ask(TestPattern.blocks(), 0, TestPattern.BYTES, Care.CHECKSUM);
    return closingOnFailure(link.transfer(ask, null), link).thenApply(arrival -> link);
  }

  /** Opens a direct link to the peer that a connection goes to. */
  public CompletableFuture<Link> openDirect(
      Connector connector, String name, Connection beside, DirectTrial trial) {
    InetSocketAddress address = beside.address();
    return ucx.started()
        .thenCompose(
            ours ->
                connector
                    .connect(name, address, shared.timeout(), late -> {})
                    .thenCompose(own -> closingOnFailure(direct(own, ours, trial), own)));
  }

  private CompletableFuture<Link> direct(Connection own, Ucx.Started ours, DirectTrial trial) {
    return UcxLink.attach(
            shared, own, ours, theirs -> Negotiation.directObstacle(ours.capabilities(), theirs))
        .thenCompose(link -> link.lanes().thenApply(lanes -> new DirectLink(link, lanes, shared)))
        .thenComposeAsync(
            link -> {
              try {
                trial.run(link);
              } catch (IOException e) {
                return failedFuture(e);
              }
              LOG.info(
                  "Skua fetches into {} memory from {} directly, by {} ({}).",
                  trial.device().kind(),
                  own.address(),
                  link.detail(),
                  link.link().detail());
              return completedFuture(link);
            },
            // The trial waits for the device's copies.
            work -> new DefaultThreadFactory("skua-trial", true).newThread(work).start());
  }

  private static <T> CompletableFuture<T> closingOnFailure(CompletableFuture<T> work, Link link) {
    return work.whenComplete(
        (result, failure) -> {
          if (failure != null) {
            link.close();
          }
        });
  }
}
