package io.skua.transport.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.EventLoopGroup;
import io.skua.transport.link.Connection;
import io.skua.transport.link.Connector;
import io.skua.transport.link.DirectTrial;
import io.skua.transport.link.Link;
import io.skua.transport.link.UcxOpener;
import io.skua.transport.memory.Pool;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Dialer;
import io.skua.transport.peer.PathLog;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Message.Care;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads from peers on behalf of one application. Any thread may call it. */
public final class Client {
  /**
   * What it opens links with.
   *
   * @param loops the network's threads
   */
  public record Links(Connector tcp, UcxOpener ucx, DirectTrial trial, EventLoopGroup loops) {}

  private final @Nullable Links links;
  private final Patience patience;
  private final Budget budget;
  private final Counters counters;
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

  public Client(
      @Nullable Links links, Patience patience, Pool pool, int pieceBytes, Counters counters) {
    this.links = links;
    this.patience = patience;
    this.budget = new Budget(pool, pieceBytes);
    this.counters = counters;
  }

  /** Makes a client for a process that has no peers, whose sources are all on engines' rungs. */
  public static Client withoutPeers(Counters counters) {
    Patience none = new Patience(Duration.ZERO, Duration.ZERO, 0);
    return new Client(null, none, new Pool(0, Runnable::run), 0, counters);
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
    return ladder(
        log(description),
        List.of(ucx(links().ucx()::open), tcp(name, locator)),
        patience.neededRungs());
  }

  /** The same, for blocks that are to land in the caller's own memory. */
  public Placer placer(String name, InetSocketAddress address) {
    Dialer direct =
        ucx(lowest -> links().ucx().openDirect(links().tcp(), name, lowest, links().trial()));
    List<Dialer> dialers =
        List.of(direct, ucx(links().ucx()::open), tcp(name, () -> completedFuture(address)));
    // It has no rung below TCP.
    return new Placer(this, ladder(log(address.toString()).withoutStock(), dialers, 1), address);
  }

  private PathLog log(String description) {
    return new PathLog(description, counters, warnedOf);
  }

  private Peer ladder(PathLog log, List<Dialer> dialers, int neededRungs) {
    return new Peer(dialers, neededRungs, System::nanoTime, links().loops(), log);
  }

  private Dialer tcp(String name, Supplier<CompletableFuture<InetSocketAddress>> locator) {
    return (none, late) ->
        locator.get().thenCompose(at -> links().tcp().connect(name, at, patience.forTcp(), late));
  }

  private Dialer ucx(Function<Connection, CompletableFuture<Link>> open) {
    long millis = patience.forUcx().toMillis();
    String why = "UCX was not ready within " + millis + " ms, and is still being tried";
    return (lowest, late) -> {
      Future<?> alarm = links().loops().schedule(() -> late.accept(why), millis, MILLISECONDS);
      return open.apply((Connection) requireNonNull(lowest))
          .whenComplete((link, e) -> alarm.cancel(false));
    };
  }

  private Links links() {
    return requireNonNull(links, "This process fetches from no peers");
  }

  /**
   * Starts fetching at once, and asks ahead for as long as the caller reads.
   *
   * @param checksum false only for blocks that carry checksums of their own, whose reader answers a
   *     mismatch with {@link Fetch#refetch}
   * @param whileWaiting runs often while the reader waits, and may throw to cancel the wait
   */
  public Fetch fetch(List<Source> sources, boolean checksum, Runnable whileWaiting) {
    return new Fetch(
        this, sources, checksum ? Care.CHECKSUM : Care.SELF_CHECKED_PLACES, whileWaiting);
  }

  Budget budget() {
    return budget;
  }

  Counters counters() {
    return counters;
  }
}
