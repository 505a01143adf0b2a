package io.skua.transport.ucx;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.skua.transport.memory.MemoryKind;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpRemoteKey;
import io.skua.ucp.UcpWorker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Owns the UCX worker. Any thread may call the public methods, which queue work for the one thread
 * in {@link #run}. Futures complete on that thread, so nothing that follows them may block.
 */
public final class UcxDriver implements AutoCloseable {
  /** Work for the driver's thread, which ends by completing {@code result} or by throwing. */
  interface Task<T> {
    void run(CompletableFuture<T> result) throws IOException;
  }

  /** Short, because the engine's tasks usually want every core. */
  private static final long SPIN_NANOS = MICROSECONDS.toNanos(20);

  /**
   * All of a process's workers share their mappings of a peer's GPU memory, and UCX unmaps all of
   * it whenever any endpoint to that peer closes. So workers with GPU memory work one at a time.
   */
  private static final Lock GPU_TURN = new ReentrantLock(true);

  private static final int IDLE_SLEEP_MILLIS = 1000;

  /** While transfers are in flight, their peers' health is checked this often. */
  private static final int BUSY_SLEEP_MILLIS = 10;

  /** UCX refuses to sleep once for each signal that it still has to read and discard. */
  private static final int USUAL_REFUSED_SLEEPS = 8;

  private final UcpWorker worker;
  private final UcxMemory memory;
  private final ResidentWindow window = new ResidentWindow();
  private final byte[] address;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Lock turn;
  private final Set<UcxChannel> channels = new HashSet<>();
  private final List<UcxChannel> busy = new ArrayList<>();
  private final Thread thread = Thread.currentThread();
  private int refusedSleeps;
  private boolean closed;
  private volatile boolean sleeping;
  private volatile boolean stopping;

  UcxDriver(UcxMemory memory, UcpWorker worker, MemoryKind kind) throws UcpException {
    this.worker = worker;
    turn = kind == MemoryKind.HOST ? new ReentrantLock() : GPU_TURN;
    this.memory = memory;
    try {
      this.address = worker.address();
    } catch (UcpException e) {
      // It must not outlive its context.
      worker.close();
      throw e;
    }
  }

  /** Whoever has this can read and write this process's memory. */
  public byte[] address() {
    return address.clone();
  }

  /** Makes a channel to a worker whose address came from a compatible peer, checksum intact. */
  public CompletableFuture<UcxChannel> connect(byte[] peer) {
    return submit(
        result -> {
          UcxChannel channel = new UcxChannel(this, worker.connect(peer));
          channels.add(channel);
          result.complete(channel);
        });
  }

  public UcxMemory memory() {
    return memory;
  }

  public ResidentWindow window() {
    return window;
  }

  <T> CompletableFuture<T> submit(Task<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable guarded =
        () -> {
          try {
            if (stopping) {
              throw new IOException("UCX has stopped");
            }
            task.run(result);
          } catch (IOException | RuntimeException e) {
            result.completeExceptionally(e);
          }
        };
    tasks.add(guarded);
    if (stopping) {
      if (tasks.remove(guarded)) {
        guarded.run();
      }
    } else if (sleeping) {
      wake();
    }
    return result;
  }

  private synchronized void wake() {
    if (!stopping) {
      worker.wake();
    }
  }

  synchronized void stop() {
    if (!stopping) {
      stopping = true;
      worker.wake();
    }
  }

  /** Has a channel polled until it has nothing in flight. */
  void watch(UcxChannel channel) {
    if (!busy.contains(channel)) {
      busy.add(channel);
    }
  }

  /** From any thread. A key that comes after the worker has gone stays until the process ends. */
  void dispose(UcpRemoteKey key) {
    if (Thread.currentThread().equals(thread) && !closed) {
      key.close();
    } else {
      submit(result -> key.close());
    }
  }

  void forget(UcxChannel channel) {
    channels.remove(channel);
  }

  void run() throws UcpException {
    long lastWork = System.nanoTime();
    while (!stopping) {
      boolean worked = work();
      long now = System.nanoTime();
      if (worked) {
        lastWork = now;
        refusedSleeps = 0;
      } else if (now - lastWork < SPIN_NANOS) {
        Thread.onSpinWait();
      } else {
        sleep(now - lastWork);
      }
    }
  }

  /** Returns whether anything happened. */
  private boolean work() {
    turn.lock();
    try {
      boolean worked = false;
      // Not those that come meanwhile, or a stream of copies would never end the turn.
      for (int due = tasks.size(); due > 0; due--) {
        Runnable task = tasks.poll();
        if (task != null) {
          task.run();
          worked = true;
        }
      }
      worked |= worker.progress();
      worked |= pollChannels(System.nanoTime());
      return worked;
    } finally {
      turn.unlock();
    }
  }

  private boolean pollChannels(long now) {
    boolean finished = false;
    for (int i = busy.size() - 1; i >= 0; i--) {
      finished |= busy.get(i).poll(now);
      if (busy.get(i).isIdle()) {
        busy.remove(i);
      }
    }
    return finished;
  }

  private void sleep(long idleNanos) throws UcpException {
    sleeping = true;
    if (!tasks.isEmpty() || worker.await(busy.isEmpty() ? IDLE_SLEEP_MILLIS : BUSY_SLEEP_MILLIS)) {
      refusedSleeps = 0;
    } else if (++refusedSleeps > USUAL_REFUSED_SLEEPS) {
      // A peer's queue is full, and UCX has no event for when it drains. The peer may be stopped,
      // so back off rather than spin.
      LockSupport.parkNanos(Math.min(idleNanos / 4, MILLISECONDS.toNanos(1)));
    }
    sleeping = false;
  }

  /** Unwinds in reverse. Only the driver's own thread may call it. */
  @Override
  public void close() {
    stop();
    turn.lock();
    try {
      List.copyOf(channels).forEach(channel -> channel.abort(new IOException("UCX has stopped")));
      long deadline = System.nanoTime() + MILLISECONDS.toNanos(IDLE_SLEEP_MILLIS);
      do {
        work();
      } while (!busy.isEmpty() && System.nanoTime() - deadline < 0);
      closed = true;
      worker.close();
    } finally {
      turn.unlock();
    }
  }
}
