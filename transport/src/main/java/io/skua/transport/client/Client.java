package io.skua.transport.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.memory.BufferPool;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.MessageReader;
import io.skua.transport.protocol.MessageWriter;
import io.skua.transport.protocol.PeerLimit;
import io.skua.transport.ucx.Ucx;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Reads from peers on behalf of one application. Any thread may call it. */
public final class Client {
  /** Who is asking. The secret must not be empty. */
  public record Identity(String application, byte[] secret) {}

  private final Bootstrap bootstrap;
  private final Identity identity;
  private final TransportSettings settings;
  private final Ucx ucx;
  private final Receiver receiver;
  private final DirectTrial trial;
  private final Counters counters;
  private final PeerLimit peers;
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

  public Client(
      Bootstrap bootstrap,
      Identity identity,
      TransportSettings settings,
      Ucx ucx,
      BufferPool receiving,
      DirectTrial trial,
      Counters counters) {
    this.bootstrap = bootstrap;
    this.identity = identity;
    this.settings = settings;
    this.ucx = ucx;
    this.receiver = new Receiver(receiving);
    this.trial = trial;
    this.counters = counters;
    this.peers = new PeerLimit(settings);
  }

  /**
   * Makes the ladder to a peer, for the caller to keep. Nothing connects until it is used.
   *
   * @param name the name that the peer's server has given itself
   * @param description what the log calls the peer
   * @param locator finds the peer's address, before each connection, within a deadline of its own
   */
  public Peer peer(
      String name, String description, Supplier<CompletableFuture<InetSocketAddress>> locator) {
    return new Peer(
        this, name, locator, new PathLog(description, counters, warnedOf, ucx.whyPostponed()));
  }

  /** The same, for blocks that are to land in the caller's own memory. */
  public Placer placer(String name, InetSocketAddress address) {
    return new Placer(this, trial, name, address);
  }

  /**
   * Starts fetching at once, and reads ahead.
   *
   * @param checksum false only for blocks that carry checksums of their own
   * @param whileWaiting runs often while the reader waits, and may throw to cancel the wait
   */
  public Fetch fetch(List<Fetch.Source> sources, boolean checksum, Runnable whileWaiting) {
    // Every step of the ladder has its own deadline. This one is for a step that misses even that.
    Duration patience = settings.timeout().multipliedBy(10);
    return new Fetch(
        new ReadAhead(sources, checksum, receiver.bufferBytes(), patience, whileWaiting));
  }

  CompletableFuture<Connection> connect(String name, InetSocketAddress address) {
    CompletableFuture<Connection> result = new CompletableFuture<>();
    ChannelFuture connected =
        bootstrap
            .clone()
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (!peers.admit(channel)) {
                      result.completeExceptionally(new IOException(peers.refusal()));
                      channel.close();
                      return;
                    }
                    MessageReader reader = new MessageReader();
                    channel
                        .pipeline()
                        .addLast(
                            reader,
                            new MessageWriter(),
                            new ClientHandshake(
                                identity, name, reader, settings.timeout(), result));
                  }
                })
            .connect(address);
    connected.addListener(
        attempt -> {
          if (!attempt.isSuccess()) {
            result.completeExceptionally(attempt.cause());
          }
        });
    return result
        .orTimeout(settings.timeout().toMillis(), MILLISECONDS)
        .exceptionallyCompose(
            failure -> {
              connected.channel().close();
              return CompletableFuture.failedFuture(
                  new IOException(
                      "cannot connect to Skua's port %d: %s"
                          .formatted(address.getPort(), Failures.describe(failure)),
                      failure));
            });
  }

  Receiver receiver() {
    return receiver;
  }

  Counters counters() {
    return counters;
  }

  Ucx ucx() {
    return ucx;
  }

  Access access() {
    return settings.access();
  }

  Duration timeout() {
    return settings.timeout();
  }
}
