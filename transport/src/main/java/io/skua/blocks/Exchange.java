package io.skua.blocks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.config.TransportSettings.Buffers;
import io.skua.transport.config.UcxPolicy;
import io.skua.transport.fetch.Client;
import io.skua.transport.fetch.Placer;
import io.skua.transport.link.DirectLink;
import io.skua.transport.link.Identity;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.peer.Counters;
import io.skua.transport.server.Applications;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * One process's end of an exchange of blocks, in one kind of memory. Any thread may call it.
 *
 * <p>Skua knows nothing of the engine's streams. Whatever writes a block must have finished before
 * {@link #publish}, and whatever uses a fetch's target must have finished before {@link #fetch}.
 */
public final class Exchange implements AutoCloseable {
  private static final String NAME = "skua-blocks";

  /** Each peer keeps a key to every buffer that it has read from. */
  private static final int MAX_BUFFERS = 1024;

  /** An exchange's settings. */
  public static final class Builder {
    private final byte[] secret;
    private MemoryKind kind = MemoryKind.HOST;
    private int ordinal;
    private InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private boolean trustedFabric;
    private Duration timeout = Duration.ofSeconds(30);

    private Builder(byte[] secret) {
      if (secret.length == 0) {
        throw new IllegalArgumentException("The secret must not be empty");
      }
      this.secret = secret.clone();
    }

    /**
     * Where its buffers are. The default is the host.
     *
     * @param type {@code host}, {@code cuda} or {@code rocm}
     * @param device the GPU's ordinal among those that this process sees
     */
    public Builder memory(String type, int device) {
      kind = MemoryKind.named(type);
      ordinal = device;
      return this;
    }

    /** Where it serves. The default is a free port on loopback, which no other host reaches. */
    public Builder listen(InetSocketAddress address) {
      this.address = address;
      return this;
    }

    /** Allows RDMA, by which whoever reaches the fabric can read and write this process. */
    public Builder trustedFabric(boolean trusted) {
      trustedFabric = trusted;
      return this;
    }

    /** The deadline of each wait for a peer, from a second to an hour. The default is 30 s. */
    public Builder timeout(Duration timeout) {
      if (timeout.toSeconds() < 1 || timeout.toSeconds() > 3600) {
        throw new IllegalArgumentException("The timeout is " + timeout + ", and must be 1s to 1h");
      }
      this.timeout = timeout;
      return this;
    }

    /** Throws if the device or the port is not to be had. A missing UCX only slows it down. */
    public Exchange open() throws IOException {
      return new Exchange(this);
    }
  }

  /** Work that needs the memory to stay. */
  interface Use<T> {
    T run() throws IOException;
  }

  private final Device device;
  private final Duration timeout;
  private final Transport transport;
  private final Client client;
  private final Catalog catalog;
  private final InetSocketAddress address;
  private final List<Buffer> buffers = new ArrayList<>();
  private final Map<InetSocketAddress, Placer> peers = new ConcurrentHashMap<>();
  private final ReadWriteLock uses = new ReentrantReadWriteLock();
  private boolean closed;

  /** Starts with the secret that all the peers share. Only they can fetch its blocks. */
  public static Builder builder(byte[] secret) {
    return new Builder(secret);
  }

  private Exchange(Builder from) throws IOException {
    device = Device.open(from.kind, from.ordinal);
    timeout = from.timeout;
    catalog = new Catalog(from.kind);
    UcxPolicy policy =
        new UcxPolicy("", false, from.trustedFabric, "", Buffers.DEFAULT.totalBytes(), "");
    transport =
        Transport.onDevice(
            new TransportSettings(
                policy,
                Access.GET,
                from.timeout,
                Buffers.DEFAULT,
                TransportSettings.DEFAULT_MAX_PEERS),
            Runtime.getRuntime().availableProcessors(),
            device);
    // An engine with its own buffers would rather wait for the best rung than be staged at first.
    client = transport.client(new Identity(NAME, from.secret), TransferPath.RDMA, new Counters());
    try {
      address = transport.listen(from.address, NAME, Applications.only(NAME, from.secret, catalog));
    } catch (IOException e) {
      transport.close();
      throw e;
    }
  }

  /** Where it serves. */
  public InetSocketAddress address() {
    return address;
  }

  /** Allocates memory that the exchange owns, and frees when it closes. */
  public Buffer allocate(int length) throws IOException {
    return add(length, () -> device.allocate(length));
  }

  /**
   * Takes memory that the caller owns, and must keep allocated until {@link #close} has returned.
   * On a GPU it must lie in one allocation, which is checked. A host pointer cannot be.
   */
  public Buffer register(long pointer, int length) throws IOException {
    if (pointer == 0) {
      throw new IllegalArgumentException("The pointer is null");
    }
    return add(length, () -> device.adopt(pointer, length));
  }

  private Buffer add(int length, Use<Slab> slab) throws IOException {
    if (length < 1) {
      throw new IllegalArgumentException("A buffer cannot have " + length + " bytes");
    }
    return whileOpen(
        () -> {
          synchronized (buffers) {
            if (buffers.size() == MAX_BUFFERS) {
              throw new IOException(
                  "An exchange has at most " + MAX_BUFFERS + " buffers. Make fewer, larger ones");
            }
            Buffer buffer = new Buffer(this, slab.run());
            buffers.add(buffer);
            return buffer;
          }
        });
  }

  /** Offers a range to the peers. It must not change until it has been {@link #withdraw}n. */
  public Block publish(Buffer buffer, int offset, int length) throws IOException {
    return whileOpen(() -> catalog.publish(buffer.region(this, offset, length)));
  }

  /** Stops offering a block. Its range may change once the result completes. */
  public CompletionStage<Void> withdraw(Block block) {
    return catalog.withdraw(block.id());
  }

  /**
   * Puts an owner's blocks one after another into the target, where any stream may read them once
   * this returns. It does not heed an interrupt, since a transfer must not outlive the call.
   *
   * @throws IOException if no path could bring them all. The range's contents are then undefined,
   *     and the target may be {@link Buffer#isLost lost}.
   */
  public Route fetch(InetSocketAddress owner, List<Block> blocks, Buffer target, int offset)
      throws IOException {
    long length = blocks.stream().mapToLong(Block::length).sum();
    return whileOpen(
        () -> {
          Region region = target.region(this, offset, length);
          List<Block> wanted = blocks.stream().filter(block -> block.length() > 0).toList();
          // The engine may know this exchange by any of the host's addresses.
          if (owner.getPort() == address.getPort()
              && !wanted.isEmpty()
              && catalog.issued(wanted.get(0))) {
            catalog.copy(wanted, region);
            return new Route(
                true, TransferPath.LOCAL.label(), "the blocks are this exchange's own");
          }
          BlockList list = new BlockList(0, wanted.size());
          wanted.forEach(block -> list.add(block.id(), 0, 1, block.length()));
          try {
            Placer.Outcome outcome =
                peers.computeIfAbsent(owner, at -> client.placer(NAME, at)).fetch(list, region);
            return new Route(outcome.direct(), outcome.path().label(), outcome.detail());
          } catch (DirectLink.TargetLostException e) {
            target.lose();
            throw e;
          }
        });
  }

  <T> T whileOpen(Use<T> use) throws IOException {
    uses.readLock().lock();
    try {
      if (closed) {
        throw new IllegalStateException("The exchange is closed");
      }
      return use.run();
    } finally {
      uses.readLock().unlock();
    }
  }

  /**
   * Waits for its own fetches and, up to the timeout, for those of its peers. Then it disconnects
   * them, and frees what it allocated.
   *
   * @throws IllegalStateException if a copy hangs. Nothing is then freed, and registered memory
   *     must not be either.
   */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    uses.writeLock().lock();
    try {
      if (!closed) {
        closed = true;
        stop();
      }
    } finally {
      uses.writeLock().unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void stop() {
    catalog.withdrawAll().completeOnTimeout(null, timeout.toMillis(), MILLISECONDS).join();
    transport.close();
    if (!transport.hasEnded()) {
      throw new IllegalStateException("A transfer has not ended, so no buffer may be freed");
    }
    catalog.close();
    buffers.forEach(Buffer::release);
  }
}
