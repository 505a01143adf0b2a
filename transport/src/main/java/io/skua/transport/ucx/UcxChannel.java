package io.skua.transport.ucx;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Extent;
import io.skua.ucp.UcpEndpoint;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpMemory;
import io.skua.ucp.UcpRemoteKey;
import io.skua.ucp.UcpRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One-sided transfers with one peer. The first failure or missed deadline ends the channel, and its
 * transfers fail only once UCX has let go of their local memory, or else with {@link StillInUse}.
 * Any thread may call the public methods; all else belongs to the driver's thread.
 */
public final class UcxChannel implements AutoCloseable {
  /** A cancellation that can succeed takes only a few turns of the worker. */
  private static final long CANCEL_NANOS = Duration.ofMillis(200).toNanos();

  private final UcxDriver driver;
  private final UcpEndpoint endpoint;
  private final Registrations registrations;
  private final Duration timeout;
  private final Map<Long, UcpRemoteKey> keys = new HashMap<>();
  private final Deque<Transfer> inFlight = new ArrayDeque<>();
  private @Nullable IOException failure;
  private long abortRequest;
  private long abortedAt;
  private boolean ended;

  UcxChannel(
      UcxDriver driver, UcpEndpoint endpoint, Registrations registrations, Duration timeout) {
    this.driver = driver;
    this.endpoint = endpoint;
    this.registrations = registrations;
    this.timeout = timeout;
  }

  /** Reads the peer's extents, one after another, into the target, which they must fit. */
  public CompletableFuture<Void> get(List<Extent> sources, Region target) {
    return start(
        target.slab().kind(),
        sources.size(),
        transfer -> {
          UcpMemory memory = registrations.of(target.slab());
          long filled = 0;
          for (Extent source : sources) {
            requireFit(filled + source.length(), target.length());
            long local = target.address() + filled;
            transfer.add(
                endpoint.get(
                    memory,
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
        sources.isEmpty() ? MemoryKind.HOST : sources.get(0).slab().kind(),
        sources.size() + 1,
        transfer -> {
          long filled = 0;
          for (Region source : sources) {
            requireFit(filled + source.length(), target.length());
            UcpMemory memory = registrations.of(source.slab());
            long remote = target.address() + filled;
            transfer.add(
                endpoint.put(
                    memory,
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

  private CompletableFuture<Void> start(MemoryKind kind, int requests, Operations operations) {
    UcxDriver.Task<Void> task =
        result -> {
          requireOpen();
          Transfer transfer = new Transfer(requests, System.nanoTime() + timeout.toNanos(), result);
          inFlight.add(transfer);
          driver.watch(this);
          try {
            endpoint.checkPeer();
            operations.issue(transfer);
          } catch (IOException e) {
            abort(e);
          }
        };
    return kind == MemoryKind.HOST ? driver.submit(task) : driver.submitForDevice(task);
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
    UcpRemoteKey known = keys.get(extent.slab());
    if (known != null) {
      return known;
    }
    Lanes lanes = chosenLanes();
    UcpRemoteKey key = endpoint.unpackKey(lanes.usable(extent.key()));
    keys.put(extent.slab(), key);
    if (local.kind() != MemoryKind.HOST) {
      lanes.requireDirect(
          registrations.keyOf(local), extent.key(), () -> key.canMap(extent.address()));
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
        if (now - inFlight.element().deadline > 0) {
          throw new IOException("a UCX transfer took over " + timeout.toMillis() + " ms");
        }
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
    endpoint.close();
    driver.forget(this);
    return true;
  }

  /** The requests of one get or put. */
  private static final class Transfer {
    private final long[] requests;
    private final long deadline;
    private final CompletableFuture<Void> result;
    private @Nullable CompletableFuture<Void> lateEnd;
    private int issued;
    private int done;

    Transfer(int requests, long deadline, CompletableFuture<Void> result) {
      this.requests = new long[requests];
      this.deadline = deadline;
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
