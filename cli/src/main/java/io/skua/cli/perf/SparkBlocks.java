package io.skua.cli.perf;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.skua.transport.block.BlockList;
import io.skua.transport.protocol.Failures;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.shuffle.ExternalBlockStoreClient;
import org.apache.spark.network.shuffle.protocol.ExecutorShuffleInfo;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/** {@link MapFiles}, read in the two ways that stock Spark has. */
final class SparkBlocks implements AutoCloseable {
  private static final TransportConf CONF = new TransportConf("shuffle", MapConfigProvider.EMPTY);
  private static final String HOST = "127.0.0.1";
  private static final String EXECUTOR = "1";

  /** As Spark's reader asks: a fifth of its 48 MiB in each request. */
  private static final int BLOCKS_IN_A_REQUEST = (48 << 20) / 5 / MapFiles.BLOCK_BYTES;

  private final Path folder;
  private final int port;
  private final ExternalBlockStoreClient client =
      new ExternalBlockStoreClient(CONF, null, false, 30_000);
  private final byte[] frame = new byte[ReducerMeter.FRAME_BYTES];

  SparkBlocks(Path folder, int port) throws IOException, InterruptedException {
    this.folder = folder;
    this.port = port;
    client.init(Invitation.NAME);
    String[] folders = {folder.toString()};
    String manager = "org.apache.spark.shuffle.sort.SortShuffleManager";
    client.registerWithShuffleServer(
        HOST, port, EXECUTOR, new ExecutorShuffleInfo(folders, 1, manager));
  }

  /**
   * Starts the server of Spark's shuffle service, which lasts with the process. Returns its port.
   */
  static int serve() throws IOException {
    return new TransportContext(CONF, new ExternalBlockHandler(CONF, null))
        .createServer(HOST, 0, List.of())
        .getPort();
  }

  /**
   * As with {@code spark.shuffle.readHostLocalDisk}: the index, and then the data, for each block.
   */
  long readOnThisHost(BlockList blocks) throws IOException {
    long total = 0;
    for (int i = 0; i < blocks.size(); i++) {
      long start = blocks.item(i);
      ByteBuffer offsets = ByteBuffer.allocate(2 * Long.BYTES);
      try (FileChannel index = FileChannel.open(MapFiles.fileOf(folder, start, "index"))) {
        index.read(offsets, (long) MapFiles.partitionOf(start) * Long.BYTES);
      }
      long from = offsets.getLong(0);
      File data = MapFiles.fileOf(folder, start, "data").toFile();
      total +=
          drain(new FileSegmentManagedBuffer(CONF, data, from, offsets.getLong(Long.BYTES) - from));
    }
    return total;
  }

  long fetch(BlockList blocks) throws IOException {
    BlockingQueue<CompletableFuture<ManagedBuffer>> arrived = new LinkedBlockingQueue<>();
    BlockFetchingListener listener =
        new BlockFetchingListener() {
          @Override
          public void onBlockFetchSuccess(String id, ManagedBuffer block) {
            arrived.add(completedFuture(block.retain()));
          }

          @Override
          public void onBlockFetchFailure(String id, Throwable failure) {
            arrived.add(failedFuture(failure));
          }
        };
    for (int from = 0; from < blocks.size(); from += BLOCKS_IN_A_REQUEST) {
      String[] names =
          IntStream.range(from, Math.min(blocks.size(), from + BLOCKS_IN_A_REQUEST))
              .mapToObj(i -> MapFiles.sparkNameOf(blocks.item(i)))
              .toArray(String[]::new);
      client.fetchBlocks(HOST, port, EXECUTOR, names, listener, null);
    }
    long total = 0;
    try {
      for (int i = 0; i < blocks.size(); i++) {
        total += drain(Failures.await(arrived.take()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for Spark's client");
    }
    return total;
  }

  private long drain(ManagedBuffer block) throws IOException {
    long total = 0;
    try (InputStream bytes = block.createInputStream()) {
      for (int read = 0; read >= 0; read = bytes.read(frame)) {
        total += read;
      }
    } finally {
      block.release();
    }
    return total;
  }

  @Override
  public void close() {
    client.close();
  }
}
