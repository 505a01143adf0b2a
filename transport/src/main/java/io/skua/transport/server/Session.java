package io.skua.transport.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.DevicePattern;
import io.skua.transport.block.TestPattern;
import io.skua.transport.handshake.Capabilities;
import io.skua.transport.handshake.Negotiation;
import io.skua.transport.memory.Region;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Attached;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Refusal;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.protocol.Wire;
import io.skua.transport.ucx.Ucx;
import io.skua.transport.ucx.UcxChannel;
import io.skua.transport.ucx.UcxDriver;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one client that has proved itself. All of its state belongs to the channel's event loop.
 */
final class Session extends SimpleChannelInboundHandler<Message> {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  /** Far more than a client has buffers to ask with. */
  private static final int MAX_WAITING = 256;

  private final Server.Context server;
  private final Channel channel;
  private final Share share;
  private final BlockSource source;
  private final BlockSource blocks;
  private final Ucx.Started ucx;
  private final Queue<Request> waiting = new ArrayDeque<>();
  private final Map<Long, CompletableFuture<Void>> leases = new HashMap<>();
  private int active;
  private byte @Nullable [] clientWorker;
  private @Nullable CompletableFuture<UcxChannel> putChannel;

  Session(Server.Context server, Channel channel, Applications.Grant grant, Ucx.Started ucx) {
    super(Message.class);
    this.server = server;
    this.channel = channel;
    this.share = grant.share();
    this.source = grant.blocks();
    this.blocks =
        (group, item) ->
            group == TestPattern.GROUP
                ? new TestPattern()
                : (group == DevicePattern.GROUP ? server.pattern() : source).open(group, item);
    this.ucx = ucx;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, Message message)
      throws ProtocolException {
    if (message instanceof Request request && waiting.size() < MAX_WAITING && isCoherent(request)) {
      waiting.add(request);
      serveWaiting();
    } else if (message instanceof Release release) {
      endLease(release.id());
    } else if (message instanceof Ping ping) {
      channel.writeAndFlush(new Pong(ping.id()));
    } else if (message instanceof Attach attach) {
      attach(attach);
    } else {
      throw new ProtocolException("unexpected " + message.getClass().getSimpleName());
    }
  }

  /** The CPU must not be made to read a device's memory, as a checksum or a stream would. */
  private static boolean isCoherent(Request request) {
    return !request.direct() || (!request.checksum() && request.delivery() != Delivery.STREAM);
  }

  private void attach(Attach attach) {
    Optional<String> obstacle =
        Negotiation.obstacle(ucx.capabilities(), Capabilities.fromMap(attach.capabilities()));
    UcxDriver driver = ucx.driver();
    if (driver == null || obstacle.isPresent()) {
      channel.writeAndFlush(new Refusal(attach.id(), true, obstacle.orElseThrow()));
      return;
    }
    closePutChannel();
    clientWorker = attach.workerAddress();
    channel.writeAndFlush(new Attached(attach.id(), driver.address()));
  }

  private void serveWaiting() {
    while (active < Wire.WINDOW && !waiting.isEmpty()) {
      Request request = waiting.remove();
      active++;
      share.begin(() -> serve(request));
    }
  }

  /** May run on another client's event loop, when that one ends a transfer. */
  private void serve(Request request) {
    if (!channel.isActive()) {
      // The client left while its request waited.
      channel.eventLoop().execute(this::finished);
      return;
    }
    server
        .staging()
        .acquire()
        .thenApplyAsync(staging -> assemble(request, staging), threadFor(request))
        .whenCompleteAsync(
            (shipment, failure) -> {
              if (failure == null) {
                deliver(request, shipment);
              } else {
                refuse(request, false, failure);
                finished();
              }
            },
            channel.eventLoop());
  }

  /** Waking another thread costs more than gathering a buffer from memory. */
  private Executor threadFor(Request request) {
    return source.inMemory(request.blocks()) ? channel.eventLoop() : server.readers();
  }

  private Shipment assemble(Request request, Region staging) {
    try {
      return Shipment.assemble(request, blocks, server.staging(), staging);
    } catch (IOException e) {
      throw new CompletionException(e);
    }
  }

  private void deliver(Request request, Shipment shipment) {
    CompletableFuture<Void> delivered =
        switch (request.delivery()) {
          case STREAM -> stream(shipment);
          case LEASE -> lease(request, shipment);
          case PUT -> put(request, shipment);
        };
    delivered.whenCompleteAsync(
        (done, failure) -> {
          shipment.close();
          if (failure != null) {
            refuse(request, true, failure);
          }
          finished();
        },
        channel.eventLoop());
  }

  private CompletableFuture<Void> stream(Shipment shipment) {
    CompletableFuture<Void> written = closingIfLate();
    channel.write(shipment.reply(List.of()));
    for (Region region : shipment.regions()) {
      channel.write(Unpooled.wrappedBuffer(region.view()));
    }
    channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(write -> written.complete(null));
    return written;
  }

  private CompletableFuture<Void> lease(Request request, Shipment shipment) {
    UcxDriver driver = ucx.driver();
    if (driver == null || clientWorker == null) {
      return CompletableFuture.failedFuture(new ProtocolException("UCX is not attached"));
    }
    return driver
        .expose(shipment.regions())
        .thenComposeAsync(
            extents -> {
              if (!channel.isActive() || leases.containsKey(request.id())) {
                return CompletableFuture.failedFuture(new ProtocolException("no lease is due"));
              }
              CompletableFuture<Void> released = closingIfLate();
              leases.put(request.id(), released);
              channel.writeAndFlush(shipment.reply(extents));
              return released;
            },
            channel.eventLoop());
  }

  private void endLease(long id) {
    CompletableFuture<Void> lease = leases.remove(id);
    if (lease != null) {
      lease.complete(null);
    }
  }

  private CompletableFuture<Void> put(Request request, Shipment shipment) {
    UcxDriver driver = ucx.driver();
    if (driver == null || clientWorker == null || request.target().size() != 1) {
      return CompletableFuture.failedFuture(new ProtocolException("there is nowhere to put"));
    }
    if (!channel.isActive()) {
      return CompletableFuture.completedFuture(null);
    }
    if (putChannel == null) {
      putChannel = driver.connect(clientWorker);
    }
    return putChannel
        .thenCompose(open -> open.put(shipment.regions(), request.target().get(0)))
        .thenRun(() -> channel.writeAndFlush(shipment.reply(List.of())));
  }

  /**
   * A wait for the client. Closing the connection ends every write and lease, so that is what a
   * missed deadline does. It is later than the client's own, which has a better way out.
   */
  private CompletableFuture<Void> closingIfLate() {
    Future<?> deadline =
        channel
            .eventLoop()
            .schedule(() -> channel.close(), 2 * server.timeout().toMillis(), MILLISECONDS);
    CompletableFuture<Void> wait = new CompletableFuture<>();
    wait.thenRun(() -> deadline.cancel(false));
    return wait;
  }

  private void refuse(Request request, boolean ucxFailed, Throwable failure) {
    LOG.debug("Refused a request from {}", channel.remoteAddress(), failure);
    channel.writeAndFlush(new Refusal(request.id(), ucxFailed, Failures.describe(failure)));
  }

  private void finished() {
    active--;
    share.end();
    serveWaiting();
  }

  private void closePutChannel() {
    if (putChannel != null) {
      putChannel.thenAccept(UcxChannel::close);
      putChannel = null;
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    waiting.clear();
    List.copyOf(leases.keySet()).forEach(this::endLease);
    closePutChannel();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    LOG.debug("Closing the connection from {}", channel.remoteAddress(), cause);
    context.close();
  }
}
