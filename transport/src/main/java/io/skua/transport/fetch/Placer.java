package io.skua.transport.fetch;

import static java.util.Objects.requireNonNull;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.link.Arrival;
import io.skua.transport.link.DirectLink;
import io.skua.transport.link.Link;
import io.skua.transport.memory.Region;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Message.Care;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches from one peer into memory that the reader names, which may be on a GPU. Its ladder has a
 * direct rung on top, and what the lower ones bring is copied to the target. Any thread that can
 * wait may call it.
 */
public final class Placer {
  /**
   * How a fetch went.
   *
   * @param path the slowest that any of its bytes took
   * @param detail UCX's lanes if it was direct, and otherwise why it was not
   */
  public record Outcome(boolean direct, TransferPath path, String detail) {}

  private static final Logger LOG = LoggerFactory.getLogger("io.skua.transport.Paths");

  private final Client client;
  private final Peer peer;
  private final InetSocketAddress address;
  private final AtomicBoolean staging = new AtomicBoolean();

  /** Never reset, since a peer's buffers may be in and out of reach by turns. */
  private final AtomicBoolean metOutOfReach = new AtomicBoolean();

  Placer(Client client, Peer peer, InetSocketAddress address) {
    this.client = client;
    this.peer = peer;
    this.address = address;
  }

  /**
   * Puts the blocks one after another into the target. Each wait has a deadline, and an interrupt
   * is kept for afterwards, since a transfer must not outlive the call.
   *
   * @param blocks with their exact lengths as the estimates, which add up to the target's
   */
  public Outcome fetch(BlockList blocks, Region target) throws IOException {
    if (target.length() == 0) {
      return new Outcome(false, TransferPath.LOCAL, "there were no bytes to move");
    }
    BlockList wanted = new BlockList(blocks.group(), blocks.size());
    for (int i = 0; i < blocks.size(); i++) {
      if (blocks.estimatedBytes(i) > 0) {
        wanted.add(
            blocks.item(i), blocks.firstPart(i), blocks.endPart(i), blocks.estimatedBytes(i));
      }
    }
    Signal signal = new Signal();
    Pipeline pipeline = new Pipeline(client, peer, wanted, Care.CHECKSUM, signal, target);
    pipeline
        .layout()
        .learn(0, IntStream.range(0, wanted.size()).mapToLong(wanted::estimatedBytes).toArray());
    client.budget().join();
    try {
      return outcomeBy(fill(target, pipeline, signal), pipeline, target);
    } catch (IOException e) {
      pipeline.close();
      throw pipeline.failure() instanceof DirectLink.TargetLostException lost ? lost : e;
    } finally {
      pipeline.close();
      client.budget().leave();
    }
  }

  /** Returns the lowest link that it took. While it copies one piece, the next ones are coming. */
  private Link fill(Region target, Pipeline pipeline, Signal signal) throws IOException {
    Link lowest = null;
    boolean interrupted = false;
    try {
      for (long placed = 0; placed < target.length(); ) {
        signal.take();
        pipeline.advance(client.budget().bytesPerFetch());
        Piece piece = pipeline.next();
        Throwable failure = pipeline.failure();
        if (piece != null) {
          Arrival arrival = piece.result().join();
          if (!piece.link().isDirect()) {
            target.slab().write(target.offset() + (int) placed, arrival.bytes());
          }
          placed += arrival.length();
          boolean lower =
              lowest == null || lowest.isDirect() || piece.link().path() == TransferPath.TCP;
          lowest = lower ? piece.link() : lowest;
        } else if (failure != null) {
          throw failure instanceof IOException known ? known : new IOException(failure);
        } else {
          signal.await();
          interrupted |= Thread.interrupted();
        }
      }
      return requireNonNull(lowest);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Outcome outcomeBy(Link link, Pipeline pipeline, Region target) {
    if (link.isDirect()) {
      staging.set(false);
      return new Outcome(true, link.path(), link.detail());
    }
    String outOfReach = pipeline.outOfReach();
    String obstacle = outOfReach == null ? peer.obstacleOfBest() : outOfReach;
    if (!(outOfReach == null ? staging : metOutOfReach).getAndSet(true)) {
      LOG.warn(
          "Skua stages what it fetches into {} memory from {}. Reason: {}.",
          target.slab().kind(),
          address,
          obstacle);
    }
    String reason = peer.status().reason();
    return new Outcome(
        false,
        link.path(),
        link.path() == TransferPath.TCP && !reason.isEmpty() ? reason : obstacle);
  }
}
