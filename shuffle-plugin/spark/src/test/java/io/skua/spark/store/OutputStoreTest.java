package io.skua.spark.store;

import static io.skua.spark.Format.ROWS;
import static io.skua.spark.Shuffle.digests;
import static io.skua.spark.Shuffle.mapId;
import static io.skua.spark.Shuffle.values;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.skua.spark.Format;
import io.skua.spark.LocalSpark;
import io.skua.spark.Shuffle;
import io.skua.spark.Task;
import io.skua.transport.block.BlockList;
import io.skua.transport.block.Item;
import io.skua.transport.block.LocalBlocks;
import io.skua.transport.memory.Arena;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.shuffle.FetchFailedException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import scala.Product2;
import scala.collection.Iterator;

@ExtendWith(LocalSpark.class)
class OutputStoreTest {
  /** Three of these fill nine tenths of the arena. */
  private static final List<byte[]> VALUES = values(1, 3000, 1000);

  private final OutputStore store = Shuffle.newStore(10_000_000);

  @AfterEach
  void close() {
    store.close();
  }

  private Shuffle written() throws IOException {
    Shuffle shuffle = new Shuffle(ROWS.serializer(), 3);
    shuffle.write(store, ROWS, VALUES);
    return shuffle;
  }

  private LocalBlocks open(Shuffle shuffle, int from, int to) throws IOException {
    LocalBlocks blocks =
        new LocalBlocks(store, new BlockList(shuffle.id()).add(mapId(0), from, to, 1));
    blocks.nextBlock();
    return blocks;
  }

  private static byte[] rest(LocalBlocks blocks) throws IOException {
    byte[] bytes = new byte[(int) blocks.remaining()];
    blocks.read(bytes, 0, bytes.length);
    return bytes;
  }

  @Test
  void movesTheLeastRecentlyUsedShuffleOutOfAFullArena() throws IOException {
    Shuffle oldest = written();
    Shuffle unused = written();
    oldest.readAll(store);
    Shuffle newest = written();

    // Only a writer's call for memory makes room, and only from shuffles that have been idle.
    Shuffle next = new Shuffle(ROWS.serializer(), 1);
    await()
        .atMost(1, MINUTES)
        .until(
            () -> {
              store.arena().release(store.allocate(store.shuffle(next.id()), 1, 1));
              return store.arena().used() < 7_000_000;
            });

    assertThat(unused.files()).hasSize(2);
    assertThat(store.usage().evicted()).isBetween(3_000_000L, 3_100_000L);
    assertThat(oldest.files()).isEmpty();
    assertThat(newest.files()).isEmpty();
    assertThat(digests(unused.readAll(store))).isEqualTo(digests(VALUES));
  }

  @Test
  void keepsAMovedOutputInTheArenaUntilItsLastReaderIsDone() throws IOException {
    Shuffle shuffle = written();
    try (LocalBlocks early = open(shuffle, 0, 3)) {
      Item other = store.open(shuffle.id(), mapId(0));
      store.moveToFiles(shuffle.id(), mapId(0));
      other.release();
      // This would overwrite the memory, had it been freed.
      Shuffle later = written();

      byte[] file = Files.readAllBytes(store.files().data(shuffle.id(), mapId(0)).toPath());
      assertThat(rest(early)).isEqualTo(file);
      store.remove(later.id());
      assertThat(store.arena().used()).isPositive();
    }
    assertThat(store.arena().used()).isZero();
  }

  @Test
  void givesTheSameRowsWhileManyThreadsReadAndMoveOutputs() throws IOException {
    Shuffle shuffle = new Shuffle(ROWS.serializer(), 3);
    for (int map = 0; map < 15; map++) {
      shuffle.write(store, ROWS, VALUES.subList(200 * map, 200 * map + 200));
    }
    List<CompletableFuture<Void>> threads = new ArrayList<>();
    for (int thread = 0; thread < 3; thread++) {
      threads.add(
          CompletableFuture.runAsync(() -> moveAndRead(shuffle), work -> new Thread(work).start()));
    }
    threads.forEach(CompletableFuture::join);

    assertThat(store.arena().used()).isZero();
    assertThat(shuffle.files()).hasSize(30);
  }

  private void moveAndRead(Shuffle shuffle) {
    for (int map = 0; map < 15; map++) {
      assertThat(digests(shuffle.readAll(store))).isEqualTo(digests(VALUES));
      try {
        store.moveToFiles(shuffle.id(), mapId(map));
      } catch (IOException e) {
        throw new AssertionError(e);
      }
    }
  }

  @Test
  void letsAReaderFinishItsBlockWhenTheShuffleIsRemoved() throws IOException {
    Shuffle shuffle = written();
    try (Task task = Task.roomy()) {
      Iterator<Product2<Object, Object>> records = shuffle.reader(store, task, 0, 3);
      assertThat(records.hasNext()).isTrue();
      store.remove(shuffle.id());
      Shuffle later = written();

      assertThat(digests(Shuffle.drain(records))).isEqualTo(digests(VALUES));
      store.remove(later.id());
    }
    assertThat(store.arena().used()).isZero();
    assertThatThrownBy(() -> shuffle.readAll(store)).isInstanceOf(FetchFailedException.class);
  }

  @Test
  void dropsTheReferenceOfATaskThatStopsEarly() throws IOException {
    Shuffle shuffle = written();
    try (Task task = Task.roomy()) {
      shuffle.reader(store, task, 0, 3).next();
      store.remove(shuffle.id());
      assertThat(store.arena().used()).isPositive();
    }
    assertThat(store.arena().used()).isZero();
  }

  @Test
  void closesTheFilesOfAnIdleShuffleWhenNoMoreMayStayOpen() throws IOException {
    try (OutputStore small = new OutputStore(store.files(), new Arena(0), false, false, 1)) {
      Shuffle idle = new Shuffle(ROWS.serializer(), 3);
      Shuffle busy = new Shuffle(ROWS.serializer(), 3);
      idle.write(small, ROWS, VALUES.subList(0, 3));
      busy.write(small, ROWS, VALUES.subList(0, 3));
      idle.readAll(small);
      assertThat(small.shuffle(idle.id()).mapIds(FileOutput.class)).hasSize(1);

      // Sooner than files are closed for being idle alone.
      await()
          .atMost(9, SECONDS)
          .until(
              () -> {
                busy.readAll(small);
                return !small.shuffle(busy.id()).mapIds(FileOutput.class).isEmpty();
              });

      assertThat(small.shuffle(idle.id()).mapIds(FileOutput.class)).isEmpty();
    }
  }

  @Test
  void readsAnEmptyLastPartition() throws IOException {
    Shuffle shuffle = new Shuffle(ROWS.serializer(), 3);
    shuffle.write(store, ROWS, VALUES.subList(0, 1));
    try (LocalBlocks blocks = open(shuffle, 2, 3)) {
      assertThat(rest(blocks)).isEmpty();
    }
  }

  @Test
  void servesOtherReadersOfAFileAfterOneIsInterrupted() throws IOException {
    Shuffle shuffle = written();
    store.moveToFiles(shuffle.id(), mapId(0));
    try (LocalBlocks killed = open(shuffle, 0, 1)) {
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> rest(killed)).isInstanceOf(ClosedByInterruptException.class);
      assertThat(Thread.interrupted()).isTrue();

      assertThat(digests(shuffle.readAll(store))).isEqualTo(digests(VALUES));
    }
  }

  @Test
  void reportsATruncatedFileAsAFetchFailure() throws IOException {
    Shuffle shuffle = written();
    store.moveToFiles(shuffle.id(), mapId(0));
    try (RandomAccessFile file =
        new RandomAccessFile(store.files().data(shuffle.id(), mapId(0)), "rw")) {
      file.setLength(file.length() - 1);
    }
    assertThatThrownBy(() -> shuffle.readAll(store)).isInstanceOf(FetchFailedException.class);
  }

  @Test
  void reportsAnIndexThatRunsBackwardsAsAFetchFailure() throws IOException {
    // Spark's own writer takes this shuffle, so there are no frames to notice a loss.
    Shuffle shuffle = new Shuffle(Format.JAVA.serializer(), 201);
    shuffle.write(store, Format.JAVA, VALUES.subList(0, 3));
    try (RandomAccessFile index =
        new RandomAccessFile(store.files().index(shuffle.id(), mapId(0)), "rw")) {
      index.seek(2 * Long.BYTES);
      index.writeLong(0);
    }
    assertThatThrownBy(() -> shuffle.read(store, 1, 2))
        .isInstanceOf(FetchFailedException.class)
        .hasMessageContaining("empty");
  }

  @Test
  void refusesWhatItDoesNotHave() throws IOException {
    Shuffle shuffle = written();
    assertThatThrownBy(() -> store.open(shuffle.id(), 7)).isInstanceOf(FileNotFoundException.class);
    assertThatThrownBy(() -> store.open(shuffle.id() + (1L << 32), mapId(0)))
        .isInstanceOf(FileNotFoundException.class);
    assertThatThrownBy(() -> open(shuffle, 2, 4)).hasMessageContaining("has 3 parts");

    store.remove(shuffle.id());
    assertThat(store.arena().used()).isZero();
  }
}
