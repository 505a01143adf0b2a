package io.skua.ucp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two workers with a context each, joined by shared memory. Each case runs in a child JVM. */
final class OperationsTest {
  private static final int BYTES = 1 << 20;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "getReadsExactlyTheRange",
        "putHasLandedAfterAFlush",
        "aGetWritesNothingOnceAnAbortHasFailedIt",
        "wakeEndsTheCurrentOrTheNextWait",
        "aPeersRequestEndsAWait",
        "lanesAndResourcesNameTheTransport",
        "memoryWithoutADomainIsRefused",
        "anUnknownTransportIsAnException"
      })
  void passes(String method) throws Exception {
    Child.assertPasses(OperationsTest.class, method, Map.of());
  }

  static void getReadsExactlyTheRange() throws Exception {
    try (Pair pair = new Pair()) {
      byte[] expected = pair.near.contents();
      System.arraycopy(pair.far.contents(), 11, expected, 5, BYTES - 100);
      pair.finish(
          pair.endpoint.get(
              pair.near.memory,
              pair.near.address + 5,
              BYTES - 100,
              pair.key,
              pair.far.address + 11));
      assertThat(pair.near.contents()).isEqualTo(expected);
    }
  }

  static void putHasLandedAfterAFlush() throws Exception {
    try (Pair pair = new Pair()) {
      byte[] expected = pair.far.contents();
      System.arraycopy(pair.near.contents(), 5, expected, 11, BYTES - 100);
      long put =
          pair.endpoint.put(
              pair.near.memory,
              pair.near.address + 5,
              BYTES - 100,
              pair.key,
              pair.far.address + 11);
      pair.finish(pair.endpoint.flush());
      assertThat(pair.far.contents()).isEqualTo(expected);
      assertThat(UcpRequest.poll(put)).isTrue();
    }
  }

  static void aGetWritesNothingOnceAnAbortHasFailedIt() throws Exception {
    try (Pair pair = new Pair()) {
      pair.finish(pair.getAll());
      pair.near.bytes.put(0, new byte[BYTES]);
      long get = pair.getAll();
      assertThat(UcpRequest.poll(get)).isFalse();
      pair.abort();
      assertThatThrownBy(
              () -> {
                while (!UcpRequest.poll(get)) {
                  pair.near.worker.progress();
                }
              })
          .isInstanceOf(UcpException.class);
      for (int i = 0; i < 10_000; i++) {
        pair.progress();
      }
      assertThat(Arrays.mismatch(pair.near.contents(), new byte[BYTES])).isEqualTo(-1);
    }
  }

  static void wakeEndsTheCurrentOrTheNextWait() throws Exception {
    try (Side side = new Side(0)) {
      side.settle();
      side.worker.wake();
      side.worker.await(Integer.MAX_VALUE);
      side.settle();
      AtomicBoolean woken = new AtomicBoolean();
      CompletableFuture<Void> waker =
          CompletableFuture.runAsync(
              () -> {
                woken.set(true);
                side.worker.wake();
              },
              CompletableFuture.delayedExecutor(200, java.util.concurrent.TimeUnit.MILLISECONDS));
      side.worker.await(Integer.MAX_VALUE);
      assertThat(woken).isTrue();
      waker.join();
    }
  }

  static void aPeersRequestEndsAWait() throws Exception {
    try (Pair pair = new Pair()) {
      pair.finish(pair.getAll());
      pair.far.settle();
      long get = pair.getAll();
      pair.far.worker.await(Integer.MAX_VALUE);
      pair.finish(get);
    }
  }

  static void lanesAndResourcesNameTheTransport() throws Exception {
    try (Pair pair = new Pair()) {
      assertThat(pair.near.context.resources())
          .containsExactly(new UcpContext.Resource("posix", "memory"));
      assertThat(pair.endpoint.lanes()).extracting(Lane::transport).containsOnly("posix");
      assertThat(pair.endpoint.lanes()).flatExtracting(Lane::roles).contains("am");
    }
  }

  static void memoryWithoutADomainIsRefused() throws Exception {
    try (Side side = new Side(0)) {
      assertThat(side.context.memoryTypes()).containsExactly(MemoryType.HOST);
      for (MemoryType type : List.of(MemoryType.CUDA, MemoryType.ROCM)) {
        assertThatThrownBy(() -> side.context.map(side.address, BYTES, type))
            .isInstanceOf(UcpException.class)
            .hasMessageContaining("no memory domain for " + type);
      }
    }
  }

  static void anUnknownTransportIsAnException() {
    assertThatThrownBy(() -> UcpLibrary.load(Map.of()).newContext("no_such_transport", "all"))
        .isInstanceOf(UcpException.class)
        .hasMessageStartingWith("ucp_init: ");
  }

  private static final class Side implements AutoCloseable {
    final ByteBuffer bytes = ByteBuffer.allocateDirect(BYTES);
    final UcpContext context = UcpLibrary.load(Map.of()).newContext("posix", "all");
    final UcpWorker worker = context.newWorker();
    final long address;
    final UcpMemory memory;

    Side(long seed) throws Exception {
      byte[] random = new byte[BYTES];
      new Random(seed).nextBytes(random);
      bytes.put(0, random);
      Field field = java.nio.Buffer.class.getDeclaredField("address");
      field.setAccessible(true);
      address = field.getLong(bytes);
      memory = context.map(address, BYTES, MemoryType.HOST);
    }

    byte[] contents() {
      byte[] copy = new byte[BYTES];
      bytes.get(0, copy);
      return copy;
    }

    /** Runs the worker until it can sleep. */
    void settle() throws UcpException {
      while (worker.progress() || !worker.await(0)) {
        Thread.onSpinWait();
      }
    }

    @Override
    public void close() {
      worker.close();
      memory.close();
      context.close();
    }
  }

  private static final class Pair implements AutoCloseable {
    final Side near = new Side(1);
    final Side far = new Side(2);
    final UcpEndpoint endpoint;
    final UcpRemoteKey key;
    private boolean aborted;

    Pair() throws Exception {
      endpoint = near.worker.connect(far.worker.address());
      key = endpoint.unpackKey(far.memory.packKey());
    }

    long getAll() throws UcpException {
      return endpoint.get(near.memory, near.address, BYTES, key, far.address);
    }

    void progress() {
      far.worker.progress();
      near.worker.progress();
    }

    void finish(long request) throws UcpException {
      while (!UcpRequest.poll(request)) {
        progress();
        endpoint.checkPeer();
      }
    }

    /** The far worker does not run meanwhile, as if its process were stopped. */
    void abort() throws UcpException {
      aborted = true;
      long request = endpoint.abort();
      while (!UcpRequest.poll(request)) {
        near.worker.progress();
      }
    }

    @Override
    public void close() throws UcpException {
      if (!aborted) {
        abort();
      }
      key.close();
      endpoint.close();
      near.close();
      far.close();
    }
  }
}
