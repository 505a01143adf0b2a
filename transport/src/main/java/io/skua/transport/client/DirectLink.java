package io.skua.transport.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.handshake.Negotiation;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.protocol.Wire;
import io.skua.transport.ucx.Ucx;
import io.skua.transport.ucx.UcxDriver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * Moves bytes from where they lie in a peer to where they are wanted here, through no buffer. It
 * has a connection and an endpoint of its own, so its failure leaves the lower rungs as they were.
 */
record DirectLink(UcxLink link, String lanes, Duration timeout) {
  /** Fails with the reason if the pair cannot have one. */
  static CompletableFuture<DirectLink> open(Client client, String name, InetSocketAddress address) {
    return client
        .ucx()
        .started()
        .thenCompose(
            ours ->
                client
                    .connect(name, address)
                    .thenCompose(
                        connection ->
                            attach(connection, ours, client)
                                .whenComplete(
                                    (link, failure) -> {
                                      if (failure != null) {
                                        connection.close();
                                      }
                                    })));
  }

  private static CompletableFuture<DirectLink> attach(
      Connection connection, Ucx.Started ours, Client client) {
    Optional<String> obstacle = Negotiation.directObstacle(ours.capabilities(), connection.peer());
    UcxDriver driver = ours.driver();
    if (driver == null || obstacle.isPresent()) {
      return failedFuture(new IOException(obstacle.orElseThrow()));
    }
    return UcxLink.attach(connection, driver, ours.capabilities(), client.access())
        .thenCompose(
            link ->
                link.channel()
                    .lanes()
                    .thenApply(lanes -> new DirectLink(link, lanes, client.timeout())));
  }

  /** UCX prefers IPC, whichever lane would carry host memory. */
  TransferPath path() {
    return lanes.contains("_ipc/") ? TransferPath.SHM : link.path();
  }

  boolean isOpen() {
    return link.connection().isOpen();
  }

  /** Returns or throws only once no transfer is left running, unless the target is lost. */
  void fetch(BlockList blocks, Region target) throws IOException {
    Placement pieces = new Placement(blocks, target, Wire.MAX_TRANSFER_BYTES, true);
    Queue<Placement.Running<Reply>> running = new ArrayDeque<>();
    IOException failure = null;
    while (!running.isEmpty() || (failure == null && pieces.hasNext())) {
      if (failure == null && pieces.hasNext() && running.size() < Wire.WINDOW) {
        Placement.Piece piece = pieces.next();
        running.add(new Placement.Running<>(piece, transfer(piece.ask(), piece.target())));
        continue;
      }
      try {
        finish(running.remove());
      } catch (IOException e) {
        failure = failure == null || e instanceof Placer.TargetLostException ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private void finish(Placement.Running<Reply> transfer) throws IOException {
    try {
      Reply reply = Failures.await(transfer.result());
      transfer.piece().check(reply.blockLengths(), reply.bytes());
    } catch (StillInUse e) {
      CompletableFuture<Boolean> safe = new CompletableFuture<>();
      e.whenSafe(() -> safe.complete(true));
      // Nothing ever shows that an unanswered put has ended.
      boolean canEnd = link.access() == Access.GET;
      throw canEnd && safe.completeOnTimeout(false, timeout.toMillis(), MILLISECONDS).join()
          ? e
          : new Placer.TargetLostException(e);
    }
  }

  /**
   * Fills the start of the target, as {@link Link#transfer} does. The CPU cannot checksum a
   * device's bytes, so after a get the owner shows that the lease had not run out: it ends a lease
   * early only by closing the connection.
   */
  private CompletableFuture<Reply> transfer(Ask ask, Region target) {
    return link.transfer(ask, target)
        .thenCompose(
            reply ->
                link.access() == Access.PUT
                    ? completedFuture(reply)
                    : link.connection().ask(Ping::new, Pong.class, null).thenApply(pong -> reply));
  }

  void close() {
    link.connection().close();
  }
}
