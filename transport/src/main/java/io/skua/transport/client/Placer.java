package io.skua.transport.client;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.Region;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The ladder to one peer for a reader that names where the bytes go, which may be on a GPU: direct,
 * then staged through the pools by UCX, then by TCP. Any thread that can wait may call it.
 */
public final class Placer {
  /**
   * How a fetch went.
   *
   * @param path the slowest that any of its bytes took
   * @param detail UCX's lanes if it was direct, and otherwise why it was not
   */
  public record Outcome(boolean direct, TransferPath path, String detail) {}

  /** A failed transfer could not be cancelled, so the target must not be used again. */
  public static final class TargetLostException extends IOException {
    private static final long serialVersionUID = 1L;

    TargetLostException(Throwable cause) {
      super(Failures.describe(cause) + ", and the transfer may yet write to its target", cause);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger("io.skua.transport.Paths");

  private final Client client;
  private final DirectTrial trial;
  private final String name;
  private final InetSocketAddress address;
  private final Peer staged;
  private final BackOff backOff = new BackOff();
  private @Nullable DirectLink direct;
  private String obstacle = "";

  Placer(Client client, DirectTrial trial, String name, InetSocketAddress address) {
    this.client = client;
    this.trial = trial;
    this.name = name;
    this.address = address;
    staged =
        client.peer(name, address.toString(), () -> CompletableFuture.completedFuture(address));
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
    DirectLink link = directLink();
    if (link != null) {
      try {
        link.fetch(blocks, target);
        arrivedDirectly(link, target.length());
        return new Outcome(true, link.path(), link.lanes());
      } catch (Link.Unavailable e) {
        throw e;
      } catch (IOException e) {
        leave(link, "a direct transfer failed: " + e.getMessage());
        if (e instanceof TargetLostException) {
          throw e;
        }
      }
    }
    TransferPath path = fetchStaged(blocks, target);
    String reason = staged.status().reason();
    return new Outcome(
        false, path, path == TransferPath.TCP && !reason.isEmpty() ? reason : obstacle());
  }

  private synchronized String obstacle() {
    return obstacle;
  }

  private synchronized void arrivedDirectly(DirectLink link, int bytes) {
    client.counters().bytes(link.path()).add(bytes);
    backOff.reset();
  }

  private synchronized @Nullable DirectLink directLink() {
    if (direct != null && !direct.isOpen()) {
      direct = null;
    }
    if (direct == null && backOff.isDue(System.nanoTime())) {
      try {
        direct = tested(Failures.await(DirectLink.open(client, name, address)));
        obstacle = "";
        LOG.info(
            "Skua fetches into {} memory from {} directly, by {} (UCX {}).",
            trial.device().kind(),
            address,
            direct.lanes(),
            client.ucx().started().join().capabilities().ucxVersion());
      } catch (IOException e) {
        stepDown(String.valueOf(e.getMessage()));
      }
    }
    return direct;
  }

  private synchronized void leave(DirectLink link, String why) {
    link.close();
    if (link.equals(direct)) {
      direct = null;
      stepDown(why);
    }
  }

  private void stepDown(String why) {
    backOff.failed(System.nanoTime());
    if (obstacle.isEmpty()) {
      client.counters().fallbacks().increment();
      LOG.warn(
          "Skua stages what it fetches into {} memory from {}. Reason: {}.",
          trial.device().kind(),
          address,
          why);
    }
    obstacle = why;
  }

  private DirectLink tested(DirectLink link) throws IOException {
    try {
      trial.run(link);
      return link;
    } catch (IOException e) {
      link.close();
      throw e;
    }
  }

  /** While this thread copies one piece to the device, the owner copies and sends the next. */
  private TransferPath fetchStaged(BlockList blocks, Region target) throws IOException {
    Placement pieces = new Placement(blocks, target, client.receiver().bufferBytes(), false);
    Queue<Placement.Running<Batch>> running = new ArrayDeque<>();
    TransferPath slowest = TransferPath.LOCAL;
    try {
      while (pieces.hasNext() || !running.isEmpty()) {
        while (pieces.hasNext() && running.size() < Wire.WINDOW) {
          Placement.Piece piece = pieces.next();
          running.add(new Placement.Running<>(piece, staged.transfer(piece.ask())));
        }
        Placement.Running<Batch> first = running.remove();
        try (Batch batch = Failures.await(first.result())) {
          Region part = first.piece().target();
          first.piece().check(batch.blockLengths(), batch.bytes().remaining());
          part.slab().write(part.offset(), batch.bytes());
          slowest = slowest == TransferPath.TCP ? slowest : batch.path();
        }
      }
      return slowest;
    } finally {
      running.forEach(unwanted -> unwanted.result().thenAccept(Batch::close));
    }
  }
}
