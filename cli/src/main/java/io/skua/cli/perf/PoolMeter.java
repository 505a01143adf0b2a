package io.skua.cli.perf;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.cli.CommandFailure;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.client.Ask;
import io.skua.transport.client.Batch;
import io.skua.transport.client.Client;
import io.skua.transport.client.Counters;
import io.skua.transport.client.Peer;
import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings.Buffers;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Wire;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Reads as a reducer does: by request, into pooled buffers. */
final class PoolMeter implements Meter {

  private static final int BUFFER_BYTES = Buffers.DEFAULT.bytes();

  /** Far enough apart that what an earlier transfer left in a buffer cannot pass the check. */
  private static final int CHECK_STRIDE = 4099;

  private final Mode mode;
  private final Counters counters = new Counters();
  private final Transport transport;
  private final Peer peer;

  PoolMeter(Mode mode, Invitation owner, boolean trustedFabric) {
    this.mode = mode;
    transport = new Transport(mode.settings(trustedFabric), 1);
    peer =
        transport
            .client(new Client.Identity(Invitation.NAME, owner.secret()), counters)
            .peer(Invitation.NAME, "the owner", () -> completedFuture(owner.socketAddress()));
  }

  @Override
  public String verify(int size) {
    for (int pass = 0; pass < 3; pass++) {
      List<Ask> asks = new ArrayList<>();
      for (int slot = 0; slot < Wire.WINDOW; slot++) {
        asks.addAll(asks(size, perBuffer(size), (pass * Wire.WINDOW + slot) * CHECK_STRIDE));
      }
      List<CompletableFuture<Batch>> running = asks.stream().map(peer::transfer).toList();
      for (int i = 0; i < asks.size(); i++) {
        try (Batch batch = await(running.get(i))) {
          compare(asks.get(i), batch.bytes());
        }
      }
    }
    return "path " + path().label();
  }

  private void compare(Ask ask, ByteBuffer arrived) {
    BlockList blocks = ask.blocks();
    int length = (int) Math.min(BUFFER_BYTES, blocks.group() - ask.offset());
    boolean same = arrived.remaining() == blocks.size() * length;
    for (int i = 0; same && i < blocks.size(); i++) {
      ByteBuffer expected = Messages.expected(blocks.item(i) + ask.offset(), length);
      same = arrived.slice(i * length, length).equals(expected);
    }
    if (!same) {
      throw new CommandFailure(
          "wrong bytes arrived by %s, in messages of %d bytes".formatted(mode, blocks.group()));
    }
  }

  @Override
  public double latencyMicros(int size, Duration time) {
    return nanosEach(asks(size, 1, 0), Math.max(1, size / BUFFER_BYTES), time) / 1e3;
  }

  @Override
  public double megabytesPerSecond(int size, Duration time) {
    int count = perBuffer(size);
    return 1e3 * size * count / nanosEach(asks(size, count, 0), Wire.WINDOW, time);
  }

  private double nanosEach(List<Ask> asks, int window, Duration time) {
    Queue<CompletableFuture<Batch>> running = new ArrayDeque<>();
    long start = System.nanoTime();
    long repeats = 0;
    do {
      for (Ask ask : asks) {
        if (running.size() == window) {
          await(running.remove()).close();
        }
        running.add(peer.transfer(ask));
      }
      repeats++;
    } while (System.nanoTime() - start < time.toNanos());
    running.forEach(transfer -> await(transfer).close());
    double nanos = (double) (System.nanoTime() - start) / repeats;
    path();
    return nanos;
  }

  private static int perBuffer(int size) {
    return Math.max(1, Math.min(Wire.MAX_BLOCKS, BUFFER_BYTES / size));
  }

  /** The requests for consecutive messages. One that is larger than a buffer takes several. */
  private static List<Ask> asks(int size, int count, int start) {
    BlockList blocks = new BlockList(size);
    for (int i = 0; i < count; i++) {
      blocks.add(start + (long) i * size, 0, 1, size);
    }
    List<Ask> asks = new ArrayList<>();
    for (int offset = 0; offset < size; offset += BUFFER_BYTES) {
      asks.add(new Ask(blocks, offset, false));
    }
    return asks;
  }

  /** The ladder would otherwise pass TCP's figures off as those of UCX. */
  private TransferPath path() {
    Peer.Status status = peer.status();
    if (mode.usesUcx() && counters.bytes(TransferPath.TCP).sum() > 0) {
      String reason = status.reason().isEmpty() ? "UCX failed for a while" : status.reason();
      throw new CommandFailure("%s needs UCX, and %s".formatted(mode, reason));
    }
    return Objects.requireNonNull(status.path());
  }

  private Batch await(CompletableFuture<Batch> transfer) {
    try {
      return transfer.join();
    } catch (CompletionException e) {
      throw new CommandFailure(mode + " failed: " + Failures.describe(e));
    }
  }

  @Override
  public void close() {
    transport.close();
  }
}
