package io.skua.transport.ucx;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.OutOfReach;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.ucp.UcpEndpoint;
import io.skua.ucp.UcpException;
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

  // Over shared memory, gets from private slabs and all puts are messages in the peer's queue of
  // 64 places of 32 KiB. UCX can never close an endpoint whose queue a dead peer has left full. So
  // a channel has only a few gets open, and waits for a flush after each slice of its puts, which
  // takes at most 56 places.
  private static final int OPEN_GETS = 16;
  private static final int SLICE_BYTES = 1 << 20;
  private static final int SLICE_PUTS = 22;

  private static final String NO_IPC =
      "IPC cannot map the peer's buffer. That needs memory from Exchange.allocate or cudaMalloc, on a GPU that this one can reach";

  private final UcxDriver driver;
  private final UcpEndpoint endpoint;
  private final UcxMemory memory;
  private final Map<Long, UcpRemoteKey> keys = new HashMap<>();
  private final Map<Long, Optional<Slab>> mapped = new ConcurrentHashMap<>();
  private final Deque<Transfer> inFlight = new ArrayDeque<>();
  private final Lanes lanes;
  private final TransferPath path;
  private @Nullable IOException failure;
  private long abortRequest;
  private long abortedAt;
  private boolean ended;

  /** Takes over the endpoint. It throws if the lanes that UCX chose make no path of Skua's. */
  UcxChannel(UcxDriver driver, UcpEndpoint endpoint) throws IOException {
    this.driver = driver;
    this.endpoint = endpoint;
    memory = driver.memory();
    try {
      lanes = new Lanes(endpoint.lanes(), endpoint.isHostOnly());
      path = lanes.path();
    } catch (IOException e) {
      abort(e);
      throw e;
    }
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
    UcpRemoteKey key = endpoint.unpackKey(lanes.usable(slab.key()));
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
    List<Region> local = List.of(target);
    if (isByIpc(local)) {
      return copyByIpc(
          target.slab(), sources, mapped -> target.slab().device().gather(mapped, target));
    }
    Deque<Operation> gets = new ArrayDeque<>();
    long filled = 0;
    for (Extent source : sources) {
      long address = target.address() + filled;
      gets.add(
          () ->
              endpoint.get(
                  memory.handleOf(target.slab()),
                  address,
                  source.length(),
                  keyOf(source.slab()),
                  source.address()));
      filled += source.length();
    }
    return start(
        local,
        sources,
        gets,
        isQueued(local) ? OPEN_GETS : Integer.MAX_VALUE,
        target.length() - filled);
  }

  /**
   * Writes regions, one after another, into the peer's extent. They are there when this completes.
   */
  public CompletableFuture<Void> put(List<Region> sources, Extent target) {
    if (isByIpc(sources)) {
      Slab ours = sources.get(0).slab();
      return copyByIpc(
          ours, List.of(target), mapped -> ours.device().gather(sources, mapped.get(0)));
    }
    boolean sliced = isQueued(sources);
    Deque<Operation> puts = new ArrayDeque<>();
    long filled = 0;
    for (Region source : sources) {
      for (int at = 0, bytes; at < source.length(); at += bytes, filled += bytes) {
        if (sliced && filled > 0 && (filled % SLICE_BYTES == 0 || puts.size() % SLICE_PUTS == 0)) {
          puts.add(endpoint::flush);
        }
        long room = sliced ? SLICE_BYTES - filled % SLICE_BYTES : Integer.MAX_VALUE;
        bytes = (int) Math.min(source.length() - at, room);
        puts.add(put(new Region(source.slab(), source.offset() + at, bytes), target, filled));
      }
    }
    puts.add(endpoint::flush);
    return start(
        sources, List.of(target), puts, sliced ? 1 : Integer.MAX_VALUE, target.length() - filled);
  }

  private Operation put(Region source, Extent target, long offset) {
    return () ->
        endpoint.put(
            memory.handleOf(source.slab()),
            source.address(),
            source.length(),
            keyOf(target.slab()),
            target.address() + offset);
  }

  private boolean isByIpc(List<Region> local) {
    return !isOnHost(local) && lanes.hasIpc();
  }

  private interface IpcCopy {
    void run(List<Region> mapped) throws IOException;
  }

  /**
   * UCX only maps the memory, and the copy ends within the driver's turn. A copy of UCX 1.22's own
   * crashes the process if any endpoint to that peer closes meanwhile.
   */
  private CompletableFuture<Void> copyByIpc(Slab local, List<Extent> remote, IpcCopy copy) {
    UcxDriver.Task<Void> task =
        result -> {
          copy.run(mapOnGpu(remote, local));
          result.complete(null);
        };
    // The caller may give up before the copy has even begun.
    local.retain();
    return driver.submit(task).whenComplete((done, failure) -> local.release());
  }

  /** Where extents lie for the GPU of a local slab, until the driver's turn ends. */
  private List<Region> mapOnGpu(List<Extent> extents, Slab local) throws IOException {
    requireOpen();
    Map<Long, Slab> slabs = new HashMap<>();
    List<Region> regions = new ArrayList<>(extents.size());
    for (Extent extent : extents) {
      RemoteSlab remote = extent.slab();
      Slab slab = slabs.get(remote.id());
      if (slab == null) {
        long address =
            keyOf(remote).map(remote.address()).orElseThrow(() -> new OutOfReach(NO_IPC));
        slab = local.device().adopt(address, remote.size());
        slabs.put(remote.id(), slab);
      }
      regions.add(new Region(slab, extent.offset(), extent.length()));
    }
    return regions;
  }

  private boolean isQueued(List<Region> local) {
    return path == TransferPath.SHM && isOnHost(local);
  }

  private static boolean isOnHost(List<Region> local) {
    return local.isEmpty() || local.get(0).slab().kind() == MemoryKind.HOST;
  }

  /** Its name comes from the lanes that UCX chose. */
  public TransferPath path() {
    return path;
  }

  /** UCX's own names for those lanes, for a person to read. */
  public String lanes() {
    return lanes.names();
  }

  @Override
  public void close() {
    driver.submit(result -> abort(new IOException("the UCX link was closed")));
  }

  /** Starts a get, put or flush, and returns UCX's request. */
  private interface Operation {
    long issue() throws IOException;
  }

  private CompletableFuture<Void> start(
      List<Region> local,
      List<Extent> remote,
      Deque<Operation> operations,
      int window,
      long spareRoom) {
    if (spareRoom < 0) {
      return failedFuture(new IOException("a transfer is " + -spareRoom + " bytes too long"));
    }
    UcxDriver.Task<Void> task =
        result -> {
          requireOpen();
          if (!isOnHost(local)) {
            requireGpuDirect(local, remote);
          }
          inFlight.add(new Transfer(operations, window, result));
          driver.watch(this);
          try {
            issue();
          } catch (IOException e) {
            abort(e);
          }
        };
    return memory.register(local).thenCompose(done -> driver.submit(task));
  }

  /** One side of a transfer is a single range, so this is as many checks as it has runs. */
  private void requireGpuDirect(List<Region> local, List<Extent> remote) throws IOException {
    for (Region ours : local) {
      for (Extent theirs : remote) {
        lanes.requireGpuDirect(memory.keyOf(ours.slab()), theirs.slab().key());
      }
    }
  }

  /** Starts as many operations, in their order, as their windows have room for. */
  private void issue() throws IOException {
    endpoint.checkPeer();
    int open = 0;
    for (Transfer transfer : inFlight) {
      while (open + transfer.requests.size() < transfer.window && !transfer.unissued.isEmpty()) {
        transfer.requests.add(transfer.unissued.remove().issue());
      }
      open += transfer.requests.size();
    }
  }

  private void requireOpen() throws IOException {
    if (failure != null) {
      throw failure;
    }
  }

  private UcpRemoteKey keyOf(RemoteSlab slab) throws IOException {
    UcpRemoteKey key = keys.get(slab.id());
    if (key == null) {
      key = endpoint.unpackKey(lanes.usable(slab.key()));
      keys.put(slab.id(), key);
    }
    return key;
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
      while (!inFlight.isEmpty()) {
        Transfer first = inFlight.element();
        finished |= first.reap();
        if (!first.requests.isEmpty() || !first.unissued.isEmpty()) {
          issue();
          break;
        }
        inFlight.remove().result.complete(null);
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
      // These need not wait for the endpoint, which may never close.
      mapped.values().forEach(slab -> slab.ifPresent(Slab::release));
      mapped.clear();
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
    private final Deque<Operation> unissued;

    /** How many requests the channel may have open, once one of these is. */
    private final int window;

    private final Deque<Long> requests = new ArrayDeque<>();
    private final CompletableFuture<Void> result;
    private @Nullable CompletableFuture<Void> lateEnd;

    Transfer(Deque<Operation> operations, int window, CompletableFuture<Void> result) {
      this.window = window;
      unissued = operations;
      this.result = result;
    }

    /** Forgets the first requests that have ended, and returns whether there were any. */
    boolean reap() throws UcpException {
      int before = requests.size();
      while (!requests.isEmpty()) {
        // A request that throws is gone, so it is taken out first.
        Long request = requests.pop();
        if (!UcpRequest.poll(request)) {
          requests.push(request);
          break;
        }
      }
      return requests.size() < before;
    }

    boolean failIfEnded(IOException cause) {
      while (!requests.isEmpty()) {
        try {
          if (!reap()) {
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
