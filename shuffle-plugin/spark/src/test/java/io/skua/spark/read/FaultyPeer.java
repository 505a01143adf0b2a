package io.skua.spark.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.skua.spark.cluster.Peers;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.UcxPolicy;
import io.skua.transport.fetch.Client;
import io.skua.transport.link.Identity;
import io.skua.transport.memory.Slab;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Peer;
import io.skua.transport.server.Applications;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.storage.BlockManagerId;

/** Another executor's Skua server, on loopback, and a client of it. It serves outputs in files. */
final class FaultyPeer implements Peers, AutoCloseable {
  /** Is shown the bytes that have been read for a transfer, and may change them or throw. */
  interface Fault {
    void inject(long mapId, long position, ByteBuffer bytes) throws IOException;
  }

  static final String NAME = "remote";
  static final int BUFFER_BYTES = 128 << 10;
  private static final String APPLICATION = "app";
  private static final byte[] SECRET = "secret".getBytes(UTF_8);

  final Counters counters = new Counters();
  final AtomicInteger openItems = new AtomicInteger();
  volatile Fault fault = (mapId, position, bytes) -> {};

  /** What discovery answers, once the test says. */
  final CompletableFuture<InetSocketAddress> located = new CompletableFuture<>();

  final InetSocketAddress address;
  private final Transport owner = transport();
  private final Transport reader = transport();
  private final Client client =
      reader.client(new Identity(APPLICATION, SECRET), TransferPath.TCP, counters);
  private final Peer peer = client.peer(NAME, NAME, () -> located);

  FaultyPeer(BlockSource store) throws IOException {
    address =
        owner.listen(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            NAME,
            Applications.only(
                APPLICATION,
                SECRET,
                (group, item) -> new FaultyItem(store.open(group, item), item)));
  }

  private static Transport transport() {
    return new Transport(
        new TransportSettings(
            new UcxPolicy("ucx is false", false, false, "", 0, ""),
            TransportSettings.Access.GET,
            Duration.ofMinutes(1),
            new TransportSettings.Buffers(BUFFER_BYTES, 20 * BUFFER_BYTES, 12 * BUFFER_BYTES),
            TransportSettings.DEFAULT_MAX_PEERS),
        1);
  }

  int buffersInUse() {
    return owner.buffersInUse() + reader.buffersInUse();
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public Peer peer(BlockManagerId executor) {
    return peer;
  }

  @Override
  public void close() {
    reader.close();
    owner.close();
  }

  private final class FaultyItem implements Item {
    private final Item item;
    private final long mapId;

    FaultyItem(Item item, long mapId) {
      this.item = item;
      this.mapId = mapId;
      openItems.incrementAndGet();
    }

    @Override
    public int parts() {
      return item.parts();
    }

    @Override
    public long offsetOf(int part) throws IOException {
      return item.offsetOf(part);
    }

    @Override
    public void read(int part, long position, int length, ByteSink sink) throws IOException {
      ByteBuffer bytes = ByteBuffer.allocate(length);
      item.read(
          part,
          position,
          length,
          new ByteSink() {
            @Override
            public void take(Slab slab, int offset, int count) {
              throw new AssertionError("The output is not in files");
            }

            @Override
            public ByteBuffer reserve(int count) {
              return bytes;
            }
          });
      fault.inject(mapId, position, bytes.flip());
      sink.reserve(length).put(bytes);
    }

    @Override
    public void release() {
      item.release();
      openItems.decrementAndGet();
    }
  }
}
