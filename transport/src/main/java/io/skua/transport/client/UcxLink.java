package io.skua.transport.client;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.handshake.Capabilities;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Attached;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.ucx.UcxChannel;
import io.skua.transport.ucx.UcxDriver;
import java.net.ProtocolException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Rung 1: the request goes over the connection, and the bytes move one-sided. */
record UcxLink(
    Connection connection, UcxDriver driver, UcxChannel channel, Access access, TransferPath path)
    implements Link {

  /** Trades worker addresses with a peer that the negotiation found compatible. */
  static CompletableFuture<UcxLink> attach(
      Connection connection, UcxDriver driver, Capabilities ours, Access access) {
    return connection
        .ask(id -> new Attach(id, ours.toMap(), driver.address()), Attached.class, null)
        .thenCompose(attached -> driver.connect(attached.workerAddress()))
        .thenCompose(
            channel -> {
              connection.onClose(channel::close);
              return channel
                  .path()
                  .whenComplete(
                      (path, failure) -> {
                        if (failure != null) {
                          channel.close();
                        }
                      })
                  .thenApply(path -> new UcxLink(connection, driver, channel, access, path));
            });
  }

  @Override
  public CompletableFuture<Reply> transfer(Ask ask, Region buffer) {
    return access == Access.GET ? get(ask, buffer) : offer(ask, buffer);
  }

  private CompletableFuture<Reply> get(Ask ask, Region buffer) {
    return connection
        .ask(id -> ask.toRequest(id, Delivery.LEASE, buffer.length(), List.of()), Reply.class, null)
        .thenCompose(
            reply ->
                pull(reply, buffer)
                    .whenComplete((done, failure) -> connection.tell(new Release(reply.id())))
                    .thenApply(done -> reply));
  }

  private CompletableFuture<Void> pull(Reply reply, Region buffer) {
    long leased = 0;
    for (Extent extent : reply.lease()) {
      leased += extent.length();
    }
    return leased == reply.bytes()
        ? channel.get(reply.lease(), buffer)
        : CompletableFuture.failedFuture(new ProtocolException("a lease has the wrong size"));
  }

  private CompletableFuture<Reply> offer(Ask ask, Region buffer) {
    return driver
        .expose(List.of(buffer))
        .thenCompose(
            target ->
                connection
                    .ask(
                        id -> ask.toRequest(id, Delivery.PUT, buffer.length(), target),
                        Reply.class,
                        null)
                    .exceptionally(UcxLink::unacknowledged));
  }

  private static Reply unacknowledged(Throwable failure) {
    Throwable cause = Failures.unwrap(failure);
    throw new CompletionException(
        cause instanceof Unavailable || cause instanceof Connection.NotSent
            ? cause
            : new StillInUse(Failures.describe(cause), cause, new CompletableFuture<>()));
  }

  void close() {
    channel.close();
  }
}
