package io.skua.transport.link;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.EventLoop;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Confirm;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.ucx.Ucx;
import io.skua.transport.ucx.UcxChannel;
import io.skua.transport.ucx.UcxDriver;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Requests go over a connection, and the bytes move one-sided. */
public final class UcxLink implements Link {
  /**
   * What a process's UCX links share.
   *
   * @param patience how long a get may take before the peer is asked whether it is still there
   */
  public record Shared(Access access, Spare spare, Duration patience, Duration timeout) {}

  /** How long a piece may stay unread where its owner staged it, since others want that memory. */
  public static final Duration STAY = Duration.ofMillis(1);

  private static final int MAX_LAPSES = 5;

  private final Shared shared;
  private final Connection connection;
  private final UcxDriver driver;
  private final UcxChannel channel;
  private final String version;
  private volatile boolean closed;

  UcxLink(Shared shared, Connection connection, Ucx.Started ours, UcxChannel channel) {
    this.shared = shared;
    this.connection = connection;
    this.channel = channel;
    driver = requireNonNull(ours.driver());
    version = ours.capabilities().ucxVersion();
  }

  @Override
  public CompletableFuture<Arrival> transfer(Ask ask, @Nullable Region buffer) {
    return transfer(ask, buffer, () -> false);
  }

  /**
   * The same, but a piece in memory that is mapped here is left there if its reader is about to
   * read it. The caller must end the arrival's lease before it lets the buffer go.
   */
  public CompletableFuture<Arrival> transfer(
      Ask ask, @Nullable Region buffer, BooleanSupplier aboutToRead) {
    return transfer(ask, buffer, aboutToRead, MAX_LAPSES).thenApply(ask::verified);
  }

  private CompletableFuture<Arrival> transfer(
      Ask ask, @Nullable Region buffer, BooleanSupplier aboutToRead, int tries) {
    long askedAt = System.nanoTime();
    CompletableFuture<Arrival> attempt =
        shared.access() == Access.PUT
            ? land(buffer, ask.bytes(), target -> offer(ask, target))
            : connection
                .request(ask, Delivery.LEASE, List.of())
                .thenCompose(reply -> take(reply, ask.care(), buffer, aboutToRead, askedAt));
    return attempt.exceptionallyCompose(
        failure ->
            tries > 1 && Failures.unwrap(failure) instanceof Connection.LeaseLapsed
                ? transfer(ask, buffer, aboutToRead, tries - 1)
                : failedFuture(failure));
  }

  private CompletableFuture<Arrival> take(
      Reply reply, Care care, @Nullable Region buffer, BooleanSupplier aboutToRead, long askedAt) {
    // The owner may end a lease by hanging up, which only the blocks' own checksums would show.
    boolean mayStay = care == Care.SELF_CHECKED || care == Care.SELF_CHECKED_PLACES;
    CompletableFuture<Void> mapping = map(reply);
    boolean ready =
        mayStay && mapping.isDone() && reply.lease().size() == 1 && Lease.isSure(askedAt);
    Region mapped =
        ready && aboutToRead.getAsBoolean() ? channel.retainMapped(reply.lease().get(0)) : null;
    if (mapped != null) {
      willRead(mapped);
      Arrival arrival =
          new Arrival(
              reply, mapped.view(), new Lease(connection, reply.id(), mapped, buffer, askedAt));
      connection.loop().schedule(arrival::moveOut, STAY.toNanos(), NANOSECONDS);
      return completedFuture(arrival);
    }
    return mapping
        .thenCompose(done -> pull(reply, buffer))
        .whenComplete(
            (arrival, failure) -> {
              if (failure != null) {
                connection.tell(new Release(reply.id()));
              }
            })
        .thenCompose(arrival -> endLease(arrival, care, askedAt));
  }

  /**
   * The owner is asked whether it kept the bytes only if it may not have. Direct bytes have no
   * checksum, since the CPU cannot read a device's memory, so for them it always is.
   */
  private CompletableFuture<Arrival> endLease(Arrival arrival, Care care, long askedAt) {
    long lease = arrival.reply().id();
    if (arrival.length() == 0) {
      return completedFuture(arrival);
    }
    if (care != Care.DIRECT && Lease.isSure(askedAt)) {
      connection.tell(new Release(lease));
      return completedFuture(arrival);
    }
    return connection.ask(id -> new Confirm(id, lease), Pong.class).thenApply(held -> arrival);
  }

  private CompletableFuture<Void> map(Reply reply) {
    List<Extent> extents = new ArrayList<>(reply.lease());
    reply.places().forEach(place -> extents.add(place.extent()));
    return path() == TransferPath.SHM
        ? watched(channel.map(extents), false)
        : completedFuture(null);
  }

  private CompletableFuture<Arrival> pull(Reply reply, @Nullable Region buffer) {
    boolean onHost = buffer == null || buffer.slab().kind() == MemoryKind.HOST;
    if (!onHost || !reply.lease().stream().allMatch(this::isMapped)) {
      return land(
          buffer,
          reply.bytes(),
          target -> watched(channel.get(reply.lease(), target), true).thenApply(done -> reply));
    }
    ByteBuffer target = Arrival.memoryFor(reply, buffer);
    for (Extent extent : reply.lease()) {
      Region source = retainMapped(extent);
      if (source == null) {
        return failedFuture(new IOException("the UCX link was closed"));
      }
      willRead(source);
      target.put(source.view());
      source.slab().release();
    }
    return completedFuture(new Arrival(reply, target.flip()));
  }

  /** Gets the bytes of consecutive {@link Place}s, as {@link #transfer} would, but unasked. */
  public CompletableFuture<Arrival> get(List<Extent> extents, @Nullable Region buffer) {
    return pull(Arrival.unasked(extents), buffer);
  }

  private boolean isMapped(Extent extent) {
    Region region = retainMapped(extent);
    if (region != null) {
      region.slab().release();
    }
    return region != null;
  }

  /** Where an extent lies in this process, or null. The caller must release the region's slab. */
  public @Nullable Region retainMapped(Extent extent) {
    return channel.retainMapped(extent);
  }

  /** To be called before a mapped region is read. */
  void willRead(Region mapped) {
    driver.window().touch(mapped);
  }

  /** Runs a transfer into the buffer or, since UCX cannot write to the heap, by way of a spare. */
  private CompletableFuture<Arrival> land(
      @Nullable Region buffer, int bytes, Function<Region, CompletableFuture<Reply>> transfer) {
    if (buffer != null) {
      boolean onHost = buffer.slab().kind() == MemoryKind.HOST;
      return transfer
          .apply(buffer)
          .thenApply(
              reply ->
                  new Arrival(
                      reply, onHost ? buffer.first(reply.bytes()).view() : Arrival.NO_BYTES));
    }
    return shared
        .spare()
        .lend(bytes)
        .thenCompose(
            loan ->
                land(loan.region(), bytes, transfer)
                    .thenApply(Arrival::onHeap)
                    .whenComplete(
                        (arrival, failure) ->
                            loan.endAfter(failure == null ? null : Failures.unwrap(failure))));
  }

  private CompletableFuture<Reply> offer(Ask ask, Region buffer) {
    return watched(driver.memory().register(List.of(buffer)), false)
        .thenCompose(
            done -> {
              try {
                CompletableFuture<Reply> put =
                    connection
                        .request(ask, Delivery.PUT, List.of(driver.memory().extentOf(buffer)))
                        .exceptionally(UcxLink::unacknowledged);
                // It gets longer than a get, since it includes the owner's reading.
                return watched(put, true, shared.timeout().toMillis() / 2);
              } catch (IOException e) {
                return failedFuture(e);
              }
            });
  }

  private static Reply unacknowledged(Throwable failure) {
    Throwable cause = Failures.unwrap(failure);
    throw new CompletionException(
        cause instanceof Unavailable
                || cause instanceof Connection.NotSent
                || cause instanceof Connection.LeaseLapsed
            ? cause
            : new StillInUse(Failures.describe(cause), cause, new CompletableFuture<>()));
  }

  /**
   * Gives work of UCX's a deadline, and carries on from it on the event loop. When it is late, the
   * peer is pinged over TCP. It has stalled only if it is as late again after the answer, so a
   * pause of either process is not held against UCX.
   */
  private <T> CompletableFuture<T> watched(CompletableFuture<T> work, boolean writes, long millis) {
    EventLoop loop = connection.loop();
    if (work.isDone() && loop.inEventLoop()) {
      return work;
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable giveUp = () -> giveUp(work, writes, result, millis);
    Runnable ping =
        () ->
            connection
                .ask(Ping::new, Pong.class)
                .whenComplete((pong, failure) -> loop.schedule(giveUp, millis, MILLISECONDS));
    try {
      Future<?> alarm = loop.schedule(ping, millis, MILLISECONDS);
      work.whenCompleteAsync(
          (value, failure) -> {
            alarm.cancel(false);
            if (failure == null) {
              result.complete(value);
            } else {
              result.completeExceptionally(failure);
            }
          },
          loop);
    } catch (RejectedExecutionException e) {
      giveUp.run();
    }
    return result;
  }

  private <T> CompletableFuture<T> watched(CompletableFuture<T> work, boolean writes) {
    return watched(work, writes, shared.patience().toMillis());
  }

  private void giveUp(
      CompletableFuture<?> work, boolean writes, CompletableFuture<?> result, long millis) {
    if (work.isDone()) {
      return;
    }
    close();
    Stalled stall = new Stalled("a UCX transfer took over " + 2 * millis + " ms");
    CompletableFuture<Void> safe = new CompletableFuture<>();
    work.whenComplete(
        (value, failure) -> {
          if (failure != null && Failures.unwrap(failure) instanceof StillInUse running) {
            running.whenSafe(() -> safe.complete(null));
          } else {
            safe.complete(null);
          }
        });
    result.completeExceptionally(
        writes ? new StillInUse(Failures.describe(stall), stall, safe) : stall);
  }

  public Connection connection() {
    return connection;
  }

  /** UCX's own names for its lanes, for a person to read. */
  String lanes() {
    return channel.lanes();
  }

  @Override
  public TransferPath path() {
    return channel.path();
  }

  @Override
  public String detail() {
    return "UCX " + version;
  }

  @Override
  public boolean isOpen() {
    return !closed && connection.isOpen();
  }

  @Override
  public String explain(Throwable failure) {
    return "UCX failed: " + Failures.describe(failure);
  }

  @Override
  public void close() {
    closed = true;
    channel.close();
  }
}
