package io.skua.transport.ucx;

import io.skua.transport.memory.GpuDevice;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.ucp.GpuCopier;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The copies that are under way to and from GPU memory of peers on this host. UCX maps that memory,
 * but must not copy it: UCX 1.22 unmaps all of a peer's memory whenever any endpoint to that peer
 * closes, and then crashes as a copy of its own completes. It belongs to the driver's thread.
 */
final class IpcCopies {
  /**
   * All of a process's workers share their mappings. Unmapping waits for copies that have begun.
   */
  private static final Lock MAPPINGS = new ReentrantLock(true);

  private record Running(GpuCopier.Copy copy, CompletableFuture<Void> result) {
    boolean poll() {
      try {
        if (copy.poll()) {
          result.complete(null);
        }
      } catch (IOException e) {
        result.completeExceptionally(e);
      }
      return result.isDone();
    }
  }

  private final List<Running> running = new ArrayList<>();

  /** What a worker holds while it works, so that no mapping goes between its lookup and its use. */
  static Lock lockFor(MemoryKind kind) {
    return kind == MemoryKind.HOST ? new ReentrantLock() : MAPPINGS;
  }

  /** The regions of the peer's must have been looked up since the lock was taken. */
  void start(List<Region> sources, Region target, CompletableFuture<Void> result)
      throws IOException {
    running.add(new Running(((GpuDevice) target.slab().device()).start(sources, target), result));
    // Its caller may give up before the copy ends.
    target.slab().retain();
    result.whenComplete((done, failure) -> target.slab().release());
  }

  /** Returns whether any has ended. A copy needs nothing of the peer, and cannot be cancelled. */
  boolean poll() {
    return running.removeIf(Running::poll);
  }

  boolean isIdle() {
    return running.isEmpty();
  }
}
