package io.skua.hadoop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.skua.hadoop.config.SkuaConf;
import io.skua.hadoop.wire.Segments;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Client;
import io.skua.transport.fetch.Fetch;
import io.skua.transport.fetch.Source;
import io.skua.transport.link.Identity;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A client of a node's Skua port, which asks for whatever a test says. */
final class Caller implements AutoCloseable {
  private final Transport transport;
  private final Client client;
  private final InetSocketAddress address;

  Caller(int port, String job, byte[] secret, String... settings) {
    transport = new Transport(SkuaConf.ofJob(Settings.conf(settings)).transport(), 1);
    client = transport.client(new Identity(job, secret), TransferPath.RDMA, new Counters());
    address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  Caller(Node node, Job job, String... settings) {
    this(node.provider().port(), job.id.toString(), job.secret, settings);
  }

  /** To the node, each is another reducer. */
  Peer connection() {
    return client.peer(Segments.SERVER, "node", () -> CompletableFuture.completedFuture(address));
  }

  Fetch start(Peer connection, long reducer, long item) {
    BlockList block = new BlockList(reducer).add(item, 0, 1, 0);
    return client.fetch(List.of(new Source(block, connection, null)), true, () -> {});
  }

  /** Fetches a whole block, and returns its length. */
  long read(Peer connection, long reducer, long item) throws IOException {
    try (Fetch fetch = start(connection, reducer, item)) {
      return finish(fetch);
    }
  }

  static long finish(Fetch fetch) throws IOException {
    long bytes = 0;
    while (fetch.nextBlock()) {
      bytes += fetch.remaining();
    }
    return bytes;
  }

  /** Takes a port, a job and its secret. It says the path, and then fetches until it is killed. */
  public static void main(String[] arguments) throws IOException {
    byte[] secret = arguments[2].getBytes(UTF_8);
    try (Caller caller =
        new Caller(Integer.parseInt(arguments[0]), arguments[1], secret, Settings.TRUSTED)) {
      Peer connection = caller.connection();
      caller.read(connection, Job.REDUCER, 0);
      System.out.println("path: " + connection.status().path());
      while (true) {
        caller.read(connection, Job.REDUCER, 0);
      }
    }
  }

  @Override
  public void close() {
    transport.close();
  }
}
