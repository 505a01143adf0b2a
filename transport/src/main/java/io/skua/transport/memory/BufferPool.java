package io.skua.transport.memory;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A fixed number of equal buffers in one slab, allocated on first use. Any thread may call it. */
public final class BufferPool implements AutoCloseable {
  private final int bufferBytes;
  private final int capacity;
  private final Executor handOver;

  // A stack, so that the buffers in use stay in the cache and the rest stay untouched.
  private final Deque<Region> free = new ArrayDeque<>();
  private final Set<Region> lent = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Deque<CompletableFuture<Region>> waiting = new ArrayDeque<>();
  private @Nullable Slab slab;
  private Device device = Device.host();
  private int retired;
  private boolean closed;

  /** Makes a pool whose waiters continue on {@code handOver}, not inside {@link #release}. */
  public BufferPool(int bufferBytes, int capacity, Executor handOver) {
    this.bufferBytes = bufferBytes;
    this.capacity = capacity;
    this.handOver = handOver;
  }

  /** Says, once, which GPU the buffers will be copied to or from. */
  public synchronized void pinFor(Device other) {
    device = other;
    if (slab != null) {
      slab.pinFor(other);
    }
  }

  /** Lends a buffer, to waiters in turn. Cancelling the future gives up the place in the queue. */
  public synchronized CompletableFuture<Region> acquire() {
    if (closed || retired == capacity) {
      return CompletableFuture.failedFuture(exhausted());
    }
    if (slab == null) {
      try {
        slab = Slab.onHost(Math.multiplyExact(bufferBytes, capacity));
      } catch (IllegalStateException e) {
        return CompletableFuture.failedFuture(
            new IOException("no transfer buffers could be made: " + e.getMessage(), e));
      }
      slab.pinFor(device);
      for (int i = 0; i < capacity; i++) {
        free.add(new Region(slab, i * bufferBytes, bufferBytes));
      }
    }
    Region buffer = free.poll();
    if (buffer == null) {
      CompletableFuture<Region> turn = new CompletableFuture<>();
      waiting.add(turn);
      return turn;
    }
    lent.add(buffer);
    return CompletableFuture.completedFuture(buffer);
  }

  public void release(Region buffer) {
    CompletableFuture<Region> next;
    synchronized (this) {
      requireLent(buffer);
      next = waiting.poll();
      if (next == null) {
        lent.remove(buffer);
        free.push(buffer);
        freeIfUnused();
        return;
      }
    }
    handOver.execute(
        () -> {
          if (!next.complete(buffer)) {
            release(buffer);
          }
        });
  }

  /** Takes a buffer out of use, because a peer may still write to it. */
  public void retire(Region buffer) {
    synchronized (this) {
      requireLent(buffer);
      lent.remove(buffer);
      if (++retired < capacity) {
        return;
      }
    }
    failWaiters();
  }

  /** Puts a retired buffer back into use, once nothing can write to it any more. */
  public void restore(Region buffer) {
    synchronized (this) {
      retired--;
      lent.add(buffer);
    }
    release(buffer);
  }

  public int bufferBytes() {
    return bufferBytes;
  }

  public int capacity() {
    return capacity;
  }

  public synchronized int lent() {
    return lent.size();
  }

  public synchronized int retired() {
    return retired;
  }

  /** Stops lending. The memory goes when the last buffer comes back. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      freeIfUnused();
    }
    failWaiters();
  }

  private void failWaiters() {
    List<CompletableFuture<Region>> failed;
    synchronized (this) {
      failed = new ArrayList<>(waiting);
      waiting.clear();
    }
    failed.forEach(turn -> turn.completeExceptionally(exhausted()));
  }

  private synchronized IOException exhausted() {
    return new IOException(closed ? "Skua is stopping" : "every transfer buffer has been retired");
  }

  private void requireLent(Region buffer) {
    if (!lent.contains(buffer)) {
      throw new IllegalStateException("This buffer is not on loan: " + buffer);
    }
  }

  private void freeIfUnused() {
    if (closed && slab != null && free.size() == capacity) {
      slab.release();
      slab = null;
    }
  }
}
