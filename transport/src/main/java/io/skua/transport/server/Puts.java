package io.skua.transport.server;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.Region;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.ucx.UcxChannel;
import io.skua.transport.ucx.UcxDriver;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The UCX endpoint by which one client's pieces are put. It belongs to the connection's event loop.
 *
 * <p>Over shared memory a put is a run of messages in the client's queue. UCX can never close an
 * endpoint whose queue a dead client has left full, and a NodeManager would keep one for each
 * killed reducer. So there the pieces go in turn, in slices that leave the queue room.
 */
final class Puts {
  /** With 64 places of 32 KiB in the queue, such a slice takes at most 56. */
  private static final int SLICE_BYTES = 1 << 20;

  private static final int SLICE_REGIONS = 22;

  private final CompletableFuture<UcxChannel> channel;
  private final CompletableFuture<TransferPath> path;
  private CompletableFuture<?> last = completedFuture(null);

  Puts(UcxDriver driver, byte[] clientWorker) {
    channel = driver.connect(clientWorker);
    path = channel.thenCompose(UcxChannel::path);
  }

  /** Completes when the bytes are there. Those that go direct pass through no queue. */
  CompletableFuture<?> put(List<Region> regions, Extent target, boolean direct) {
    CompletableFuture<?> before = last.exceptionally(failure -> null);
    last =
        path.thenCompose(
            taken ->
                direct || taken != TransferPath.SHM
                    ? channel.join().put(regions, target)
                    : before.thenCompose(done -> inSlices(new ArrayDeque<>(regions), target)));
    return last;
  }

  private CompletableFuture<Void> inSlices(Deque<Region> left, Extent room) {
    List<Region> slice = new ArrayList<>();
    int bytes = 0;
    while (!left.isEmpty() && bytes < SLICE_BYTES && slice.size() < SLICE_REGIONS) {
      Region next = left.remove();
      int taken = Math.min(next.length(), SLICE_BYTES - bytes);
      if (taken < next.length()) {
        left.push(new Region(next.slab(), next.offset() + taken, next.length() - taken));
      }
      slice.add(next.first(taken));
      bytes += taken;
    }
    Extent rest = new Extent(room.slab(), room.offset() + bytes, room.length() - bytes);
    return channel
        .join()
        .put(slice, room)
        .thenCompose(done -> left.isEmpty() ? completedFuture(null) : inSlices(left, rest));
  }

  void close() {
    channel.thenAccept(UcxChannel::close);
  }
}
