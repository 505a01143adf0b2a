package io.skua.blocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The public API between processes that have CUDA and a UCX with its modules. The bundle runs it on
 * a GPU, and {@code StandInTest} on the stand-in.
 */
public final class CudaCases {
  private static final int SIZE = 16 << 20;

  @AutoClose private static Producer producer;
  @AutoClose private static Exchange reader;

  @BeforeAll
  static void open() throws IOException {
    producer = new Producer();
    reader = Producer.open();
  }

  private static void assertDirect(Route route) {
    assertThat(route).extracting(Route::direct, Route::path).containsExactly(true, "shm");
    assertThat(route.detail()).contains("cuda_ipc");
  }

  private static void assertHolds(Buffer buffer, ByteBuffer expected) throws IOException {
    ByteBuffer found = ByteBuffer.allocate(expected.capacity());
    buffer.read(0, found);
    assertThat(found.clear().mismatch(expected.clear())).as("the first wrong byte").isEqualTo(-1);
  }

  /** The first run is too long for the kernel, and the last two join. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void gathersRunsOfEveryLengthAndAlignment(boolean own) throws IOException {
    List<int[]> runs = new ArrayList<>(List.of(new int[] {5, (8 << 20) + 1}));
    Random random = new Random(1);
    for (int i = 0; i < 3000; i++) {
      int length = i % 500 == 0 ? random.nextInt(1 << 20) : random.nextInt(i % 10 == 0 ? 9000 : 30);
      runs.add(new int[] {i % 100 == 0 ? SIZE - length : random.nextInt(SIZE - length), length});
    }
    runs.addAll(List.of(new int[] {0, 11}, new int[] {11, 70}));
    Buffer source = Producer.fill(reader, SIZE);
    ByteBuffer bytes = Producer.contents(SIZE);
    Buffer target = Producer.fill(reader, SIZE + 1);
    ByteBuffer expected = Producer.contents(SIZE + 1).position(3);
    List<Block> blocks = new ArrayList<>();
    for (int[] run : runs) {
      blocks.add(
          own ? reader.publish(source, run[0], run[1]) : producer.publish(SIZE, run[0], run[1]));
      expected.put(bytes.slice(run[0], run[1]));
    }

    Route route = reader.fetch(own ? reader.address() : producer.address(), blocks, target, 3);

    assertThat(route.direct()).isTrue();
    assertThat(route.path()).isEqualTo(own ? "local" : "shm");
    assertHolds(target, expected);
  }

  @Test
  void gathersWholeBuffersThatLieBackToBack() throws IOException {
    int size = 1 << 20;
    List<Buffer> sources = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      sources.add(Producer.fill(reader, size));
    }
    sources.sort(Comparator.comparingLong(Buffer::address));
    assertThat(sources.stream().map(source -> source.address() + size))
        .as("some are neighbours")
        .containsAnyElementsOf(sources.stream().map(Buffer::address).toList());
    List<Block> blocks = new ArrayList<>();
    ByteBuffer expected = ByteBuffer.allocate(8 * size);
    for (Buffer source : sources) {
      blocks.add(reader.publish(source, 0, size));
      expected.put(Producer.contents(size));
    }
    Buffer target = reader.allocate(8 * size);

    reader.fetch(reader.address(), blocks, target, 0);

    assertHolds(target, expected);
  }

  /** Each close unmaps the producer's memory for the whole process. */
  @Test
  void fetchesOutliveOtherExchangesThatReadFromTheSamePeer() throws Exception {
    int run = 256 << 10;
    AtomicBoolean done = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Boolean>> loops = new ArrayList<>();
    for (int size = SIZE; size < SIZE + 4; size++) {
      List<Block> blocks = new ArrayList<>();
      List<ByteBuffer> contents = new ArrayList<>();
      ByteBuffer all = Producer.contents(size);
      for (int at = 0; at < 3 * run; at += run) {
        blocks.add(producer.publish(size, at, run));
        contents.add(all.slice(at, run));
      }
      Buffer target = reader.allocate(3 * run);
      loops.add(
          threads.submit(
              () -> {
                ByteBuffer expected = ByteBuffer.allocate(3 * run);
                do {
                  // So that no fetch brings what the last one left.
                  Collections.rotate(blocks, 1);
                  Collections.rotate(contents, 1);
                  assertDirect(reader.fetch(producer.address(), blocks, target, 0));
                  expected.clear();
                  contents.forEach(part -> expected.put(part.duplicate()));
                  assertHolds(target, expected);
                } while (!done.get());
                return true;
              }));
    }
    try {
      List<Block> blocks = List.of(producer.publish(SIZE, 0, 100));
      for (int i = 0; i < 8; i++) {
        try (Exchange other = Producer.open()) {
          assertDirect(other.fetch(producer.address(), blocks, other.allocate(100), 0));
        }
      }
    } finally {
      done.set(true);
      threads.shutdown();
    }
    for (Future<Boolean> loop : loops) {
      loop.get();
    }
  }

  @Test
  void aProducerThatIsKilledCostsOnlyItsOwnBlocks() throws IOException {
    Buffer target = reader.allocate(SIZE);
    try (Producer victim = new Producer()) {
      List<Block> blocks = List.of(victim.publish(SIZE + 1, 0, SIZE));
      assertDirect(reader.fetch(victim.address(), blocks, target, 0));

      victim.kill();

      assertThatIOException()
          .isThrownBy(
              () -> {
                while (true) {
                  reader.fetch(victim.address(), blocks, target, 0);
                }
              });
    }
    assertDirect(
        reader.fetch(producer.address(), List.of(producer.publish(SIZE, 0, SIZE)), target, 0));
    assertHolds(target, Producer.contents(SIZE));
  }

  @Test
  void aBufferThatIpcCannotMapIsStagedAlone() throws IOException {
    String size = System.getenv("STAND_IN_PRIVATE");
    assumeTrue(size != null, "only the stand-in can make an allocation that has no IPC");
    int bytes = Integer.parseInt(size);
    Buffer target = reader.allocate(bytes);
    List<Block> unmappable = List.of(producer.publish(bytes, 0, bytes));
    List<Block> plain = List.of(producer.publish(SIZE, 0, 9));

    for (int i = 0; i < 3; i++) {
      Route route = reader.fetch(producer.address(), unmappable, target, 0);

      assertThat(route).extracting(Route::direct, Route::path).containsExactly(false, "shm");
      assertThat(route.detail()).contains("IPC cannot map");
      assertHolds(target, Producer.contents(bytes));
      assertDirect(reader.fetch(producer.address(), plain, target, 0));
    }
  }
}
