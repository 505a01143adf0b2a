package io.skua.transport.server;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.DevicePattern;
import io.skua.transport.block.TestPattern;
import io.skua.transport.memory.Pool;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Confirm;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Lapsed;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Refusal;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.protocol.Ticker;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one client that has proved itself. It may hold a quarter of the staging memory, and gives
 * even that up if it stands still while others wait. All its state belongs to its event loop.
 */
final class Session extends SimpleChannelInboundHandler<Message> {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  /** Far more than a client's budget lets it ask for. */
  private static final int MAX_REQUESTS = 8192;

  private static final int STAGING_SHARE_DIVISOR = 4;
  private static final long STAGING_TICKS = Ticker.ticksIn(Wire.SURE_LEASE);

  /** Twice as many timeouts as a client is idle for before it closes the connection itself. */
  private static final int IDLE_TIMEOUTS = 20;

  private final Server.Context server;
  private final Channel channel;
  private final Share share;
  private final BlockSource source;
  private final BlockSource blocks;
  private final Couriers couriers;
  private final Ticker ticker;
  private final Queue<Request> waiting = new ArrayDeque<>();

  /** Each with the tick at which it left. */
  private final Map<Shipment, Long> underWay = new HashMap<>();

  private int assembling;
  private int stagingBytes;
  private long ticks;
  private long progressAtTick;

  Session(Server.Context server, Channel channel, Applications.Grant grant) {
    super(Message.class);
    this.server = server;
    this.channel = channel;
    share = grant.share();
    source = grant.blocks();
    blocks =
        (group, item) ->
            group == TestPattern.GROUP
                ? new TestPattern()
                : (group == DevicePattern.GROUP ? server.pattern() : source).open(group, item);
    couriers = new Couriers(channel, server.ucx());
    ticker = new Ticker(channel, server.timeout().multipliedBy(IDLE_TIMEOUTS), this::tick);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, Message message)
      throws ProtocolException {
    ticker.start();
    if (message instanceof Request request && mayAsk(request)) {
      waiting.add(request);
      serveWaiting();
    } else if (message instanceof Release release) {
      couriers.endLease(release.id());
    } else if (message instanceof Confirm confirm) {
      boolean held = couriers.endLease(confirm.lease());
      channel.writeAndFlush(held ? new Pong(confirm.id()) : new Lapsed(confirm.id()));
    } else if (message instanceof Ping ping) {
      channel.writeAndFlush(new Pong(ping.id()));
    } else if (message instanceof Attach attach) {
      couriers.attach(attach);
    } else {
      throw new ProtocolException("unexpected " + message.getClass().getSimpleName());
    }
  }

  /** The CPU must not be made to read a device's memory, as a stream would. */
  private boolean mayAsk(Request request) {
    boolean coherent =
        switch (request.care()) {
          case DIRECT -> request.delivery() != Delivery.STREAM;
          case SELF_CHECKED_PLACES -> request.delivery() == Delivery.LEASE;
          case CHECKSUM, SELF_CHECKED -> true;
        };
    return coherent
        && stagingFor(request) <= server.staging().capacity() / 2
        && waiting.size() + assembling + underWay.size() < MAX_REQUESTS;
  }

  private static int stagingFor(Request request) {
    return request.care() == Care.DIRECT ? 0 : request.maxBytes();
  }

  private void serveWaiting() {
    int limit = server.staging().capacity() / STAGING_SHARE_DIVISOR;
    while (!waiting.isEmpty()
        && (stagingBytes == 0 || stagingBytes + stagingFor(waiting.element()) <= limit)) {
      Request request = waiting.remove();
      stagingBytes += stagingFor(request);
      assembling++;
      share.begin(() -> assemble(request));
    }
  }

  /** May run on another client's thread, when that one's turn in the share ends. */
  private void assemble(Request request) {
    // Waking another thread costs more than gathering a piece from memory.
    Executor thread = source.inMemory(request.blocks()) ? channel.eventLoop() : server.readers();
    CompletableFuture<Optional<Pool.Loan>> staging =
        stagingFor(request) == 0
            ? completedFuture(Optional.empty())
            : server.staging().lend(stagingFor(request)).thenApply(Optional::of);
    staging
        .thenApplyAsync(loan -> assemble(request, loan.orElse(null)), thread)
        .whenCompleteAsync(
            (shipment, failure) -> assembled(request, shipment, failure), channel.eventLoop());
  }

  private Shipment assemble(Request request, Pool.@Nullable Loan staging) {
    try {
      return Shipment.assemble(request, blocks, staging);
    } catch (IOException e) {
      throw new CompletionException(e);
    }
  }

  private void assembled(Request request, Shipment shipment, @Nullable Throwable failure) {
    share.end();
    assembling--;
    stagingBytes -= stagingFor(request);
    if (failure != null) {
      refuse(request, false, failure);
    } else {
      stagingBytes += shipment.stagedBytes();
      progressAtTick = underWay.isEmpty() ? ticks : progressAtTick;
      underWay.put(shipment, ticks);
      couriers
          .deliver(request, shipment)
          .whenCompleteAsync(
              (done, cause) -> delivered(request, shipment, cause), channel.eventLoop());
    }
    serveWaiting();
  }

  private void delivered(Request request, Shipment shipment, @Nullable Throwable failure) {
    underWay.remove(shipment);
    progressAtTick = ticks;
    stagingBytes -= shipment.stagedBytes();
    server.lapsedBytes().release(shipment.hasLapsed() ? shipment.stagedBytes() : 0);
    shipment.close();
    if (failure != null) {
      refuse(request, true, failure);
    }
    serveWaiting();
  }

  /**
   * Closing the connection ends every write and lease, so that is what a missed deadline does. It
   * is later than the client's own, which has a better way out.
   */
  private boolean tick() {
    ticks++;
    if (server.staging().hasWaiters()) {
      underWay.forEach(
          (shipment, since) -> {
            if (ticks - since > STAGING_TICKS && !shipment.hasLapsed()) {
              takeStagingBack(shipment);
            }
          });
    }
    if (!underWay.isEmpty() && ticks - progressAtTick > 2 * Ticker.ticksIn(server.timeout())) {
      channel.close();
    }
    return assembling + underWay.size() > 0;
  }

  /** With too many readers standing still, even their copies on the heap are too dear. */
  private void takeStagingBack(Shipment shipment) {
    if (server.lapsedBytes().tryAcquire(shipment.stagedBytes())) {
      shipment.surrenderStaging();
    } else {
      channel.close();
    }
  }

  private void refuse(Request request, boolean ucxFailed, Throwable failure) {
    LOG.debug("Refused a request from {}", channel.remoteAddress(), failure);
    channel.writeAndFlush(new Refusal(request.id(), ucxFailed, Failures.describe(failure)));
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    waiting.clear();
    couriers.close();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    LOG.debug("Closing the connection from {}", channel.remoteAddress(), cause);
    context.close();
  }
}
