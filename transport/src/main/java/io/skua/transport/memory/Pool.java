package io.skua.transport.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Lends transfer buffers of any size from one slab, which it allocates on first use. Any thread may
 * call it.
 */
public final class Pool implements AutoCloseable {
  /** A buffer on loan. It has one holder, who ends the loan once. */
  public final class Loan {
    private final Arena from;
    private Region region;
    private boolean ended;

    private Loan(Arena from, Region region) {
      this.from = from;
      this.region = region;
    }

    /** It may be a little longer than what was asked for. */
    public Region region() {
      return region;
    }

    /** Gives back all but the start of the buffer. */
    public void keep(int bytes) {
      region = from.shrink(region, bytes);
      serveWaiters();
    }

    public void end() {
      count(0);
      giveBack();
    }

    /**
     * Ends it after a transfer. A buffer that may still be written to is retired until it cannot.
     */
    public void endAfter(@Nullable Throwable failure) {
      if (failure instanceof StillInUse unsafe) {
        count(1);
        unsafe.whenSafe(this::restore);
      } else {
        end();
      }
    }

    private void count(int retiring) {
      synchronized (Pool.this) {
        if (ended) {
          throw new IllegalStateException("This buffer is not on loan: " + region);
        }
        ended = true;
        lent--;
        retired += retiring;
        retiredBytes += retiring * region.length();
      }
    }

    private void restore() {
      synchronized (Pool.this) {
        retired--;
        retiredBytes -= region.length();
      }
      giveBack();
    }

    private void giveBack() {
      from.release(region);
      serveWaiters();
    }
  }

  private record Waiter(int bytes, CompletableFuture<Loan> turn) {}

  private final int capacity;
  private final Executor handOver;
  private final Queue<Waiter> waiting = new ArrayDeque<>();
  private @Nullable Slab slab;
  private Arena arena = new Arena(0);
  private Device device = Device.host();
  private int lent;
  private int retired;
  private int retiredBytes;
  private boolean closed;

  /** Makes a pool of up to 64 MiB, whose waiters continue on {@code handOver}. */
  public Pool(int capacity, Executor handOver) {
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

  /** Takes over a slab to lend from. The one before it goes when its buffers have come back. */
  public synchronized void moveTo(Slab fresh) {
    letGo();
    if (closed) {
      fresh.release();
      return;
    }
    fresh.pinFor(device);
    slab = fresh;
    arena =
        new Arena(
            capacity,
            bytes -> {
              fresh.retain();
              return fresh;
            });
  }

  private void letGo() {
    arena.close();
    if (slab != null) {
      slab.release();
      slab = null;
    }
  }

  /** Lends {@code preferred} bytes, or else at least {@code min}, or else returns null. */
  public synchronized @Nullable Loan tryLend(int min, int preferred) {
    if (slab == null && !closed && min <= capacity) {
      try {
        moveTo(Device.host().allocate(capacity));
      } catch (IOException e) {
        // Its callers have a way without it, or a deadline.
        return null;
      }
    }
    Region region = arena.allocate(preferred, preferred);
    region = region == null ? arena.allocate(min, preferred) : region;
    if (region == null) {
      return null;
    }
    lent++;
    return new Loan(arena, region);
  }

  /** Lends to waiters in turn. Failing the future gives up the place in the queue. */
  public synchronized CompletableFuture<Loan> lend(int bytes) {
    if (closed) {
      return failedFuture(new IOException("Skua is stopping"));
    }
    Loan loan = hasWaiters() ? null : tryLend(bytes, bytes);
    if (loan != null) {
      return completedFuture(loan);
    }
    Waiter waiter = new Waiter(bytes, new CompletableFuture<>());
    waiting.add(waiter);
    return waiter.turn();
  }

  private synchronized void serveWaiters() {
    while (hasWaiters() && !closed) {
      int bytes = waiting.element().bytes();
      Loan loan = tryLend(bytes, bytes);
      if (loan == null) {
        return;
      }
      CompletableFuture<Loan> turn = waiting.remove().turn();
      handOver.execute(
          () -> {
            if (!turn.complete(loan)) {
              loan.end();
            }
          });
    }
  }

  public synchronized boolean hasWaiters() {
    while (!waiting.isEmpty() && waiting.element().turn().isDone()) {
      waiting.remove();
    }
    return !waiting.isEmpty();
  }

  public int capacity() {
    return capacity;
  }

  public synchronized int freeBytes() {
    return capacity - (int) arena.used();
  }

  public synchronized int lent() {
    return lent;
  }

  public synchronized int retired() {
    return retired;
  }

  public synchronized boolean isHalfRetired() {
    return retiredBytes > capacity / 2;
  }

  /** Stops lending. The memory goes when the last buffer comes back. */
  @Override
  public void close() {
    List<Waiter> failed;
    synchronized (this) {
      closed = true;
      letGo();
      failed = List.copyOf(waiting);
      waiting.clear();
    }
    failed.forEach(
        waiter -> waiter.turn().completeExceptionally(new IOException("Skua is stopping")));
  }
}
