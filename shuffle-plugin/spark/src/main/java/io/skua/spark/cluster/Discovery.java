package io.skua.spark.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.skua.transport.protocol.Failures;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.storage.BlockManagerId;

/** Finds another executor's Skua port, by fetching its {@link Descriptor}. */
final class Discovery implements AutoCloseable {

  private final BlockStoreClient spark;
  private final Duration timeout;

  /**
   * Spark's client, like the name service, makes its caller wait while it connects. So each peer
   * that is being located has a thread, and one that is unreachable holds up no other.
   */
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          SECONDS,
          new SynchronousQueue<>(),
          new DefaultThreadFactory("skua-discovery", true));

  Discovery(BlockStoreClient spark, Duration timeout) {
    this.spark = spark;
    this.timeout = timeout;
  }

  CompletableFuture<InetSocketAddress> locate(BlockManagerId peer) {
    CompletableFuture<InetSocketAddress> result = new CompletableFuture<>();
    threads.execute(
        () -> {
          try {
            knock(peer);
            spark.fetchBlocks(
                peer.host(),
                peer.port(),
                peer.executorId(),
                new String[] {Descriptor.blockOf(peer.executorId()).name()},
                new Listener(peer.executorId(), InetAddress.getByName(peer.host()), result),
                null);
          } catch (IOException | RuntimeException e) {
            result.completeExceptionally(e);
          }
        });
    return result
        .orTimeout(timeout.toMillis(), MILLISECONDS)
        .exceptionallyCompose(
            failure ->
                CompletableFuture.failedFuture(
                    new IOException(
                        "cannot learn its Skua port: " + Failures.describe(failure), failure)));
  }

  /** Spark's client would retry a dead peer for 15 s here, and as long again on the last rung. */
  private void knock(BlockManagerId peer) throws IOException {
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(peer.host(), peer.port()), (int) timeout.toMillis());
    }
  }

  private record Listener(
      String executorId, InetAddress host, CompletableFuture<InetSocketAddress> result)
      implements BlockFetchingListener {
    @Override
    public void onBlockFetchSuccess(String blockId, ManagedBuffer block) {
      try {
        Descriptor descriptor = Descriptor.decode(block.nioByteBuffer());
        if (!descriptor.executorId().equals(executorId)) {
          throw new IOException("another executor answered");
        }
        if (descriptor.port() == 0) {
          throw new IOException("it could not listen, and its own log says why");
        }
        result.complete(new InetSocketAddress(host, descriptor.port()));
      } catch (IOException | IllegalArgumentException e) {
        result.completeExceptionally(e);
      }
    }

    @Override
    public void onBlockFetchFailure(String blockId, Throwable failure) {
      result.completeExceptionally(failure);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
