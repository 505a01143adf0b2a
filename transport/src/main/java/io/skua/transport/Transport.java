package io.skua.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.skua.transport.block.DevicePattern;
import io.skua.transport.client.Client;
import io.skua.transport.client.Counters;
import io.skua.transport.client.DirectTrial;
import io.skua.transport.client.Peer;
import io.skua.transport.config.Requirement;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.handshake.Capabilities;
import io.skua.transport.handshake.TransportKind;
import io.skua.transport.memory.BufferPool;
import io.skua.transport.memory.Device;
import io.skua.transport.protocol.PeerLimit;
import io.skua.transport.server.Applications;
import io.skua.transport.server.Server;
import io.skua.transport.ucx.Ucx;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/**
 * One process's end of the transport: its threads, its transfer pools and its UCX. Making one is
 * quick and never fails; UCX starts in the background, and memory is allocated on first use.
 */
public final class Transport implements AutoCloseable {
  private static final int MAX_EVENT_LOOPS = 4;
  private static final int PAGE_BYTES = 8192;

  /** Netty's chunks are a page shifted by this: 1 MiB, rather than its default of 4. */
  private static final int CHUNK_ORDER = 7;

  private static final int MAX_READ_BYTES = 256 << 10;

  private final TransportSettings settings;
  private final Ucx ucx;
  private final DevicePattern pattern;
  private final DirectTrial trial;
  private final EventLoopGroup loops;
  private final ThreadPoolExecutor readers;
  private final ByteBufAllocator allocator;
  private final BufferPool receiving;
  private final BufferPool staging;

  /** Makes a transport with threads to suit the number of cores that the engine was given. */
  public Transport(TransportSettings settings, int cores) {
    this(settings, cores, Device.host(), "");
  }

  /** The same, for a process whose blocks lie on a device and are to land there. */
  public static Transport onDevice(TransportSettings settings, int cores, Device device) {
    Transport transport = new Transport(settings, cores, device, "");
    transport.receiving.pinFor(device);
    transport.stageFrom(device);
    return transport;
  }

  /**
   * The same, for a process that only reads and may never need UCX.
   *
   * @param why if not empty, the reason for using TCP until {@link #startUcx} is called
   */
  public static Transport postponingUcx(TransportSettings settings, int cores, String why) {
    return new Transport(settings, cores, Device.host(), why);
  }

  private Transport(TransportSettings settings, int cores, Device device, String whyUcxWaits) {
    this.settings = settings;
    ucx = new Ucx(settings.ucx(), settings.timeout(), device, whyUcxWaits);
    pattern = new DevicePattern(device);
    trial = new DirectTrial(device);
    int loopCount = Math.min(MAX_EVENT_LOOPS, (cores + 3) / 4);
    loops = new NioEventLoopGroup(loopCount, new DefaultThreadFactory("skua-net", true));
    allocator =
        new PooledByteBufAllocator(true, 0, loopCount, PAGE_BYTES, CHUNK_ORDER, 0, 0, false);
    TransportSettings.Buffers buffers = settings.buffers();
    int readerCount = Math.min(buffers.staging(), 2 * cores);
    readers =
        new ThreadPoolExecutor(
            readerCount,
            readerCount,
            60,
            SECONDS,
            new LinkedBlockingQueue<>(),
            new DefaultThreadFactory("skua-read", true));
    readers.allowCoreThreadTimeOut(true);
    receiving = new BufferPool(buffers.bytes(), buffers.receiving(), loops);
    staging = new BufferPool(buffers.bytes(), buffers.staging(), loops);
  }

  /** Says, once, that the blocks that it serves will be copied off a device. */
  public void stageFrom(Device device) {
    staging.pinFor(device);
  }

  /** Serves blocks under a name, and returns the address that was bound. */
  public InetSocketAddress listen(InetSocketAddress address, String name, Applications applications)
      throws IOException {
    return Server.listen(
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .childOption(ChannelOption.ALLOCATOR, allocator)
            .childOption(ChannelOption.SO_KEEPALIVE, true),
        address,
        new Server.Context(
            name,
            applications,
            pattern,
            ucx,
            staging,
            readers,
            new PeerLimit(settings),
            settings.timeout()));
  }

  /** Makes the client. One is all that a transport's receiving pool can safely serve. */
  public Client client(Client.Identity identity, Counters counters) {
    Bootstrap bootstrap =
        new Bootstrap()
            .group(loops)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.ALLOCATOR, allocator)
            .option(
                ChannelOption.RCVBUF_ALLOCATOR,
                new AdaptiveRecvByteBufAllocator(512, PAGE_BYTES, MAX_READ_BYTES))
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
            .option(ChannelOption.SO_KEEPALIVE, true);
    return new Client(bootstrap, identity, settings, ucx, receiving, trial, counters);
  }

  /** Starts UCX if it was made to wait. A peer that is on TCP moves up at its next retry. */
  public void startUcx() {
    ucx.begin();
  }

  /** Waits for UCX to start, and returns what this process tells its peers. */
  public Capabilities capabilities() {
    return ucx.started().join().capabilities();
  }

  /** Waits for UCX to start, and returns why it is not handed the device's memory, if it isn't. */
  public Optional<String> memoryObstacle() {
    Capabilities ours = capabilities();
    return Optional.of(ours.hasUcx() ? ours.memoryObstacle() : ours.obstacle())
        .filter(reason -> !reason.isEmpty());
  }

  /** Whether UCX has started with an RDMA device. It does not wait for UCX to start. */
  public boolean hasRdma() {
    return ucx.started().isDone()
        && TransportKind.any(TransferPath.RDMA, ucx.started().join().capabilities().transports());
  }

  /**
   * Why bytes that came from the peer by a path did not meet the demand, or nothing if they did.
   */
  public Optional<String> shortfall(
      TransferPath required, TransferPath taken, Supplier<Peer> peer) {
    if (Requirement.isMet(required, taken, required == TransferPath.RDMA && hasRdma())) {
      return Optional.empty();
    }
    boolean byUcx = taken == TransferPath.SHM || taken == TransferPath.UCX_TCP;
    return Optional.of(byUcx ? capabilities().obstacle() : peer.get().status().reason());
  }

  /** How many transfer buffers are in use. It is 0 whenever nothing is being read or served. */
  public int buffersInUse() {
    return receiving.lent() + staging.lent();
  }

  /** How many buffers are out of use because a failed transfer could still land in them. */
  public int buffersRetired() {
    return receiving.retired();
  }

  @Override
  public void close() {
    receiving.close();
    staging.close();
    // UCX goes first, since its failed transfers finish on the event loops.
    ucx.close();
    loops.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
    readers.shutdown();
    try {
      // They may be copying from memory that the caller is about to free.
      readers.awaitTermination(1, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    pattern.close();
    trial.close();
  }

  /** Whether, after {@link #close}, no thread is left that could touch a block or a target. */
  public boolean hasEnded() {
    return ucx.hasEnded() && readers.isTerminated();
  }
}
