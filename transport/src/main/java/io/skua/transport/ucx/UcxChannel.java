package io.skua.transport.ucx;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.transport.ucx.Transfer.Operation;
import io.skua.ucp.UcpEndpoint;
import io.skua.ucp.UcpException;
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

  private final UcxDriver driver;
  private final UcpEndpoint endpoint;
  private final UcxMemory memory;
  private final PeerSlabs slabs;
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
    slabs = new PeerSlabs(this::unpackKey, driver::dispose);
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
    for (Extent extent : extents) {
      if (slabs.awaitsMapping(extent)) {
        return driver.submit(
            result -> {
              requireOpen();
              slabs.map(extents);
              result.complete(null);
            });
      }
    }
    return completedFuture(null);
  }

  /** Where an extent lies in this process, or null. The caller must release the region's slab. */
  public @Nullable Region retainMapped(Extent extent) {
    return slabs.retainMapped(extent);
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
                  slabs.keyOf(source.slab()),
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
            slabs.keyOf(target.slab()),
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
          requireOpen();
          copy.run(slabs.mapOnGpu(remote, local.device()));
          result.complete(null);
        };
    // The caller may give up before the copy has even begun.
    local.retain();
    return driver.submit(task).whenComplete((done, failure) -> local.release());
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

  /** The answer is the same for every run that lies in one pair of slabs. */
  private void requireGpuDirect(List<Region> local, List<Extent> remote) throws IOException {
    Map<Long, byte[]> theirKeys = new HashMap<>();
    remote.forEach(extent -> theirKeys.put(extent.slab().id(), extent.slab().key()));
    for (Slab ours : local.stream().map(Region::slab).distinct().toList()) {
      for (byte[] theirs : theirKeys.values()) {
        lanes.requireGpuDirect(memory.keyOf(ours), theirs);
      }
    }
  }

  /** Starts as many operations, in their order, as their windows have room for. */
  private void issue() throws IOException {
    endpoint.checkPeer();
    int open = 0;
    for (Transfer transfer : inFlight) {
      open = transfer.issue(open);
    }
  }

  private void requireOpen() throws IOException {
    if (failure != null) {
      throw failure;
    }
  }

  private UcpRemoteKey unpackKey(RemoteSlab slab) throws IOException {
    return endpoint.unpackKey(lanes.usable(slab.key()));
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
        if (!first.hasEnded()) {
          issue();
          break;
        }
        inFlight.remove().succeed();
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
      // The mappings need not wait for the endpoint, which may never close.
      slabs.unmap();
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
    slabs.closeKeys();
    endpoint.close();
    driver.forget(this);
    return true;
  }
}
