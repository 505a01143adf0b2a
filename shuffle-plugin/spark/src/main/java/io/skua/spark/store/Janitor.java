package io.skua.spark.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.skua.transport.memory.Arena;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store's background thread. It moves idle shuffles out of a full arena, and closes idle files.
 */
final class Janitor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Janitor.class);

  private static final double START_MOVING_AT = 0.85;
  private static final double STOP_MOVING_AT = 0.7;

  /** Moving a shuffle that is in use would cost as much as the writer going to files itself. */
  private static final long IN_USE_NANOS = MILLISECONDS.toNanos(500);

  private static final long CLOSE_FILES_NANOS = SECONDS.toNanos(10);

  private record Idle(ShuffleOutputs shuffle, long nanos) {}

  private final OutputStore store;
  private final Arena arena;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("skua-store", true));
  private final AtomicBoolean makingRoom = new AtomicBoolean();
  private final AtomicBoolean closingFiles = new AtomicBoolean();

  Janitor(OutputStore store, Arena arena) {
    this.store = store;
    this.arena = arena;
    thread.scheduleWithFixedDelay(
        () -> closeFiles(CLOSE_FILES_NANOS), CLOSE_FILES_NANOS, CLOSE_FILES_NANOS, NANOSECONDS);
  }

  void makeRoomIfShort() {
    if (arena.used() > START_MOVING_AT * arena.capacity()
        && makingRoom.compareAndSet(false, true)) {
      later(this::makeRoom, 0);
    }
  }

  private void makeRoom() {
    long pauseMillis = 100;
    try {
      for (ShuffleOutputs shuffle : idleFor(IN_USE_NANOS)) {
        for (long mapId : shuffle.mapIds(ArenaOutput.class)) {
          if (arena.used() <= STOP_MOVING_AT * arena.capacity() || thread.isShutdown()) {
            return;
          }
          store.moveToFiles(shuffle.shuffleId(), mapId);
        }
      }
    } catch (IOException | RuntimeException e) {
      pauseMillis = SECONDS.toMillis(30);
      LOG.warn(
          "Skua could not move a map output to files, so it stays in the arena. Check the space in"
              + " spark.local.dir.",
          e);
    } finally {
      later(() -> makingRoom.set(false), pauseMillis);
    }
  }

  private void later(Runnable work, long millis) {
    try {
      thread.schedule(work, millis, MILLISECONDS);
    } catch (RejectedExecutionException e) {
      LOG.debug("The store has closed", e);
    }
  }

  /**
   * For when no more files may stay open. Those of a shuffle that is in use do stay: each reducer
   * goes through them all, so closing one for another would gain nothing.
   */
  void closeUnusedFiles() {
    if (closingFiles.compareAndSet(false, true)) {
      later(() -> closeFiles(IN_USE_NANOS), 0);
      later(() -> closingFiles.set(false), 100);
    }
  }

  private void closeFiles(long idleNanos) {
    for (ShuffleOutputs shuffle : idleFor(idleNanos)) {
      shuffle.mapIds(FileOutput.class).forEach(mapId -> shuffle.drop(mapId, FileOutput.class));
    }
  }

  /** The least recently used comes first. */
  private List<ShuffleOutputs> idleFor(long nanos) {
    long now = System.nanoTime();
    return store.shuffles().stream()
        .map(shuffle -> new Idle(shuffle, now - shuffle.usedAt()))
        .filter(idle -> idle.nanos() >= nanos)
        .sorted(Comparator.comparingLong(Idle::nanos).reversed())
        .map(Idle::shuffle)
        .toList();
  }

  /** Waits briefly, so that no file is being written when Spark deletes its folders. */
  @Override
  public void close() {
    thread.shutdownNow();
    try {
      thread.awaitTermination(2, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
