package io.skua.transport.ucx;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.ucp.UcpEndpoint;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpMemory;
import io.skua.ucp.UcpRemoteKey;
import io.skua.ucp.UcpRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One-sided transfers with one peer. The first failure ends the channel, as closing it does, and
 * its transfers fail only once UCX has let go of their local memory, or else with {@link
 * StillInUse}. It keeps no deadlines, since its thread may be what hangs. Any thread may call the
 * public methods; all else belongs to the driver's thread.
 */
public final class UcxChannel implements AutoCloseable {
  /** A cancellation that can succeed takes only a few turns of the worker. */
  private static final long CANCEL_NANOS = Duration.ofMillis(200).toNanos();

  private final UcxDriver driver;
  private final UcpEndpoint endpoint;
  private final UcxMemory memory;
  private final Duration timeout;
  private final Map<Long, UcpRemoteKey> keys = new HashMap<>();
  private final Map<Long, Optional<Slab>> mapped = new ConcurrentHashMap<>();
  private final Deque<Transfer> inFlight = new ArrayDeque<>();
  private @Nullable IOException failure;
  private long abortRequest;
  private long abortedAt;
  private boolean ended;

  UcxChannel(UcxDriver driver, UcpEndpoint endpoint, UcxMemory memory, Duration timeout) {
    this.driver = driver;
    this.endpoint = endpoint;
    this.memory = memory;
    this.timeout = timeout;
  }

  /** Maps those of the extents' slabs that the peer shares, and that UCX can reach from here. */
  public CompletableFuture<Void> map(List<Extent> extents) {
    List<RemoteSlab> fresh = new ArrayList<>();
    for (Extent extent : extents) {
      if (extent.slab().shared() && !mapped.containsKey(extent.slab().id())) {
        fresh.add(extent.slab());
      }
    }
    if (fresh.isEmpty()) {
      return completedFuture(null);
    }
    return driver.submit(
        result -> {
          requireOpen();
          for (RemoteSlab slab : fresh) {
            if (!mapped.containsKey(slab.id())) {
              mapped.put(slab.id(), mapNow(slab));
            }
          }
          result.complete(null);
        });
  }

  /** The mapping has a key of its own, which outlives the channel while a task is reading. */
  private Optional<Slab> mapNow(RemoteSlab slab) throws IOException {
    UcpRemoteKey key = endpoint.unpackKey(chosenLanes().usable(slab.key()));
    OptionalLong local = key.map(slab.address());
    if (local.isEmpty()) {
      key.close();
      return Optional.empty();
    }
    return Optional.of(Slab.shared(local.getAsLong(), slab.size(), () -> driver.dispose(key)));
  }

  /** Where an extent lies in this process, or null. The caller must release the region's slab. */
  public @Nullable Region retainMapped(Extent extent) {
    Slab slab = mapped.getOrDefault(extent.slab().id(), Optional.empty()).orElse(null);
    return slab != null && slab.tryRetain()
        ? new Region(slab, extent.offset(), extent.length())
        : null;
  }

  /** Reads the peer's extents, one after another, into the target, which they must fit. */
  public CompletableFuture<Void> get(List<Extent> sources, Region target) {
    return start(
        List.of(target),
        sources.size(),
        transfer -> {
          UcpMemory handle = memory.handleOf(target.slab());
          long filled = 0;
          for (Extent source : sources) {
            requireFit(filled + source.length(), target.length());
            long local = target.address() + filled;
            transfer.add(
                endpoint.get(
                    handle,
                    local,
                    source.length(),
                    keyOf(source, target.slab()),
                    source.address()));
            filled += source.length();
          }
        });
  }

  /**
   * Writes regions, one after another, into the peer's extent. They are there when this completes.
   */
  public CompletableFuture<Void> put(List<Region> sources, Extent target) {
    return start(
        sources,
        sources.size() + 1,
        transfer -> {
          long filled = 0;
          for (Region source : sources) {
            requireFit(filled + source.length(), target.length());
            long remote = target.address() + filled;
            transfer.add(
                endpoint.put(
                    memory.handleOf(source.slab()),
                    source.address(),
                    source.length(),
                    keyOf(target, source.slab()),
                    remote));
            filled += source.length();
          }
          transfer.add(endpoint.flush());
        });
  }

  /** Names the path from the lanes that UCX chose. */
  public CompletableFuture<TransferPath> path() {
    return driver.submit(
        result -> {
          requireOpen();
          result.complete(chosenLanes().path());
        });
  }

  private Lanes chosenLanes() throws UcpException {
    return new Lanes(endpoint.lanes(), endpoint.isHostOnly());
  }

  /** UCX's own names for those lanes, for a person to read. */
  public CompletableFuture<String> lanes() {
    return driver.submit(
        result -> {
          requireOpen();
          result.complete(chosenLanes().names());
        });
  }

  @Override
  public void close() {
    driver.submit(result -> abort(new IOException("the UCX link was closed")));
  }

  private interface Operations {
    void issue(Transfer transfer) throws IOException;
  }

  private CompletableFuture<Void> start(List<Region> local, int requests, Operations operations) {
    UcxDriver.Task<Void> task =
        result -> {
          requireOpen();
          Transfer transfer = new Transfer(requests, result);
          inFlight.add(transfer);
          driver.watch(this);
          try {
            endpoint.checkPeer();
            operations.issue(transfer);
          } catch (IOException e) {
            abort(e);
          }
        };
    boolean onHost = local.isEmpty() || local.get(0).slab().kind() == MemoryKind.HOST;
    return memory
        .register(local)
        .thenCompose(done -> onHost ? driver.submit(task) : driver.submitForDevice(task));
  }

  private void requireOpen() throws IOException {
    if (failure != null) {
      throw failure;
    }
  }

  private static void requireFit(long bytes, int room) throws IOException {
    if (bytes > room) {
      throw new IOException("a transfer of " + bytes + " bytes does not fit in " + room);
    }
  }

  private UcpRemoteKey keyOf(Extent extent, Slab local) throws IOException {
    UcpRemoteKey known = keys.get(extent.slab().id());
    if (known != null) {
      return known;
    }
    Lanes lanes = chosenLanes();
    UcpRemoteKey key = endpoint.unpackKey(lanes.usable(extent.slab().key()));
    keys.put(extent.slab().id(), key);
    if (local.kind() != MemoryKind.HOST) {
      lanes.requireDirect(
          memory.keyOf(local), extent.slab().key(), () -> key.canMap(extent.address()));
    }
    return key;
  }

  /** Whether its endpoint is being closed just now. */
  boolean isClosing(long now) {
    return failure != null && !ended && now - abortedAt < timeout.toNanos();
  }

  boolean isIdle() {
    return failure == null ? inFlight.isEmpty() : ended;
  }

  /** Returns whether anything finished. */
  boolean poll(long now) {
    if (failure != null) {
      return finishAbort(failure, now);
    }
    boolean finished = false;
    try {
      while (!inFlight.isEmpty() && inFlight.element().poll()) {
        inFlight.remove().result.complete(null);
        finished = true;
      }
      if (!inFlight.isEmpty()) {
        endpoint.checkPeer();
      }
    } catch (IOException e) {
      abort(e);
      return true;
    }
    return finished;
  }

  void abort(IOException cause) {
    if (failure == null) {
      failure = cause;
      abortedAt = System.nanoTime();
      driver.watch(this);
      try {
        abortRequest = endpoint.abort();
      } catch (UcpException e) {
        // The endpoint had failed already, and is closed all the same.
        cause.addSuppressed(e);
      }
    }
  }

  private boolean finishAbort(IOException cause, long now) {
    try {
      if (UcpRequest.poll(abortRequest)) {
        abortRequest = UcpRequest.DONE;
      }
    } catch (UcpException e) {
      abortRequest = UcpRequest.DONE;
      cause.addSuppressed(e);
    }
    // The close can complete before it has cancelled anything, so only the requests tell.
    inFlight.removeIf(transfer -> transfer.failIfEnded(cause));
    if (now - abortedAt > CANCEL_NANOS) {
      inFlight.forEach(transfer -> transfer.failWhileRunning(cause));
    }
    if (abortRequest != UcpRequest.DONE || !inFlight.isEmpty()) {
      return false;
    }
    ended = true;
    // Not before now: UCX reads the keys of operations that it has queued.
    keys.values().forEach(UcpRemoteKey::close);
    mapped.values().forEach(slab -> slab.ifPresent(Slab::release));
    mapped.clear();
    endpoint.close();
    driver.forget(this);
    return true;
  }

  /** The requests of one get or put. */
  private static final class Transfer {
    private final long[] requests;
    private final CompletableFuture<Void> result;
    private @Nullable CompletableFuture<Void> lateEnd;
    private int issued;
    private int done;

    Transfer(int requests, CompletableFuture<Void> result) {
      this.requests = new long[requests];
      this.result = result;
    }

    void add(long request) {
      requests[issued++] = request;
    }

    boolean poll() throws UcpException {
      while (done < issued) {
        // A request that throws is gone, so it is counted first.
        if (!UcpRequest.poll(requests[done++])) {
          done--;
          return false;
        }
      }
      return true;
    }

    boolean failIfEnded(IOException cause) {
      while (done < issued) {
        try {
          if (!poll()) {
            return false;
          }
        } catch (UcpException cancelled) {
          // The channel's failure is the better reason.
        }
      }
      if (lateEnd == null) {
        result.completeExceptionally(cause);
      } else {
        lateEnd.complete(null);
      }
      return true;
    }

    void failWhileRunning(IOException cause) {
      if (lateEnd == null) {
        lateEnd = new CompletableFuture<>();
        result.completeExceptionally(new StillInUse(Failures.describe(cause), cause, lateEnd));
      }
    }
  }
}
