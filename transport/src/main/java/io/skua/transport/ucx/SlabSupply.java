package io.skua.transport.ucx;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.handshake.TransportKind;
import io.skua.transport.memory.Arena;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Failures;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Slabs for an arena that peers will read. The next one is made ahead of need in shared memory, and
 * a writer that comes before it is ready gets private memory instead of waiting. Its arena's lock
 * guards it.
 */
public final class SlabSupply implements Arena.Slabs {
  private static final Logger LOG = LoggerFactory.getLogger(SlabSupply.class);

  private final CompletableFuture<Ucx.Started> ucx;
  private @Nullable CompletableFuture<Slab> next;
  private volatile boolean explained;

  public SlabSupply(CompletableFuture<Ucx.Started> ucx) {
    this.ucx = ucx;
  }

  /** Whether this UCX would allocate memory that only its own user's processes can map. */
  public static boolean canShare(Ucx.Started started) {
    return started.capabilities().transports().contains("posix");
  }

  @Override
  public void expect(int bytes) {
    if (next != null && bytes == 0) {
      next.thenAcceptBoth(ucx, (unused, started) -> memoryOf(started).discard(unused));
      next = null;
    } else if (next == null && bytes > 0) {
      next = ucx.thenCompose(started -> prepare(started, bytes));
    }
  }

  /** For a caller that would rather wait for the expected slab than get private memory. */
  public void awaitNext() {
    requireNonNull(next).handle((slab, failure) -> true).join();
  }

  private CompletableFuture<Slab> prepare(Ucx.Started started, int bytes) {
    if (!canShare(started)) {
      return failedFuture(new IOException("UCX has no shared memory here"));
    }
    return memoryOf(started)
        .allocateShared(bytes)
        .whenComplete(
            (slab, failure) -> {
              if (failure != null && !explained) {
                explained = true;
                LOG.info(
                    "Skua's arena takes private memory, which peers on this host read with more"
                        + " copies. Reason: {}.",
                    Failures.describe(failure));
              }
            });
  }

  private static UcxMemory memoryOf(Ucx.Started started) {
    return requireNonNull(started.driver()).memory();
  }

  @Override
  public Slab allocate(int bytes) throws IOException {
    CompletableFuture<Slab> prepared = next;
    if (prepared != null && prepared.isDone()) {
      if (!prepared.isCompletedExceptionally() && prepared.join().size() == bytes) {
        next = null;
        return prepared.join();
      }
      expect(0);
    }
    Slab slab = Device.host().allocate(bytes);
    slab.retain();
    // An RDMA device pins a slab page by page, which no reader should have to wait for.
    ucx.thenCompose(
            started ->
                TransportKind.any(TransferPath.RDMA, started.capabilities().transports())
                    ? memoryOf(started).register(List.of(new Region(slab, 0, bytes)))
                    : completedFuture(false))
        .whenComplete((done, failure) -> slab.release());
    return slab;
  }
}
