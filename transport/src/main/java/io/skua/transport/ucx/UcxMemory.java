package io.skua.transport.ucx;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.ucp.Binding;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpMemory;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The slabs that UCX knows. Each is registered once, and stays so until UCX stops. That can take a
 * long time, so it happens on a thread of its own. Any thread may call it.
 */
public final class UcxMemory {
  private record Registration(UcpMemory memory, RemoteSlab description) {}

  private interface Work<T> {
    T run() throws IOException;
  }

  private final UcpContext context;
  private final Map<Slab, Registration> bySlab = new ConcurrentHashMap<>();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("skua-ucx-memory", true));

  /** The driver, and each slab that UCX allocated: they would not survive the context. */
  private final AtomicInteger contextUsers = new AtomicInteger(1);

  /** Takes over the context. */
  UcxMemory(UcpContext context) {
    this.context = context;
  }

  /** Registers the regions' slabs, if this is their first use. */
  public CompletableFuture<Boolean> register(List<Region> regions) {
    for (Region region : regions) {
      if (!bySlab.containsKey(region.slab())) {
        // The regions may go back to their pool before the work runs, should its caller give up.
        List<Slab> slabs = regions.stream().map(Region::slab).distinct().toList();
        slabs.forEach(Slab::retain);
        return submit(() -> registerNow(slabs))
            .whenComplete((done, failure) -> slabs.forEach(Slab::release))
            .copy();
      }
    }
    return completedFuture(true);
  }

  private boolean registerNow(List<Slab> slabs) throws IOException {
    for (Slab slab : slabs) {
      if (!bySlab.containsKey(slab)) {
        slab.device().select();
        add(slab, context.map(slab.address(), slab.size(), slab.kind().forUcx()), false);
      }
    }
    return true;
  }

  private void add(Slab slab, UcpMemory memory, boolean shared) throws UcpException {
    try {
      RemoteSlab remote =
          new RemoteSlab(slab.id(), memory.packKey(), slab.address(), slab.size(), shared);
      bySlab.put(slab, new Registration(memory, remote));
    } catch (UcpException e) {
      if (!shared) {
        memory.close();
      }
      throw e;
    }
    slab.retain();
  }

  /**
   * Allocates a slab that peers on this host can read in place. It fails rather than fill more than
   * half of {@code /dev/shm}, which others need too.
   */
  public CompletableFuture<Slab> allocateShared(int bytes) {
    return submit(
        () -> {
          File folder = new File(System.getenv().getOrDefault("UCX_POSIX_DIR", "/dev/shm"));
          if (folder.getUsableSpace() - bytes < folder.getTotalSpace() / 2) {
            throw new IOException(folder + " would be over half full");
          }
          UcpMemory memory = context.allocate(bytes);
          Runnable free =
              () -> {
                memory.close();
                leaveContext();
              };
          Slab slab = Slab.shared(memory.address(), bytes, free);
          contextUsers.incrementAndGet();
          try {
            requireOneMemory(slab);
            add(slab, memory, true);
          } catch (IOException e) {
            slab.release();
            throw e;
          }
          // A reader pays for each page that it touches, so huge ones nearly double its speed.
          slab.advise(Binding.Advice.COLLAPSE);
          slab.advise(Binding.Advice.MAP_FOR_WRITING);
          return slab;
        });
  }

  /** Before Linux 4.14, mapping private memory again gives other memory instead of an error. */
  private static void requireOneMemory(Slab slab) throws IOException {
    slab.bytes().putLong(0, slab.id());
    if (Device.host().adopt(slab.address(), Long.BYTES).bytes().getLong(0) != slab.id()) {
      throw new IOException("UCX did not allocate shared memory. Unset UCX_ALLOC_PRIO");
    }
  }

  /** Frees a slab from {@link #allocateShared} that no peer was ever told of. */
  public void discard(Slab unused) {
    if (bySlab.remove(unused) != null) {
      unused.release();
    }
    unused.release();
  }

  /** Describes a region whose slab is registered, for a peer. */
  public Extent extentOf(Region region) throws IOException {
    return new Extent(find(region.slab()).description(), region.offset(), region.length());
  }

  UcpMemory handleOf(Slab slab) throws IOException {
    return find(slab).memory();
  }

  byte[] keyOf(Slab slab) throws IOException {
    return find(slab).description().key();
  }

  private Registration find(Slab slab) throws IOException {
    Registration found = bySlab.get(slab);
    if (found == null) {
      throw new IOException("UCX has stopped");
    }
    return found;
  }

  private <T> CompletableFuture<T> submit(Work<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    try {
      thread.execute(
          () -> {
            try {
              result.complete(work.run());
            } catch (IOException | RuntimeException e) {
              result.completeExceptionally(e);
            }
          });
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(new IOException("UCX has stopped", e));
    }
    return result;
  }

  /** For the driver's thread, once the worker is gone. It waits for a registration in progress. */
  void close() {
    thread.shutdown();
    try {
      thread.awaitTermination(Long.MAX_VALUE, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return;
    }
    for (Slab slab : List.copyOf(bySlab.keySet())) {
      Registration registration = bySlab.remove(slab);
      if (registration != null) {
        if (!registration.description().shared()) {
          registration.memory().close();
        }
        slab.release();
      }
    }
    leaveContext();
  }

  private void leaveContext() {
    if (contextUsers.decrementAndGet() == 0) {
      context.close();
    }
  }
}
