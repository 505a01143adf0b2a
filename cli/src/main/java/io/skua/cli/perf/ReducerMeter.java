package io.skua.cli.perf;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.cli.CommandFailure;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Client;
import io.skua.transport.fetch.Fetch;
import io.skua.transport.fetch.Source;
import io.skua.transport.link.Identity;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;

/**
 * Reads as a reducer does: through a fetch, a frame's worth at a time, into an array of its own.
 */
final class ReducerMeter implements Meter {
  static final int FRAME_BYTES = 64 << 10;

  private static final int MAX_MESSAGES = 4 * Wire.MAX_BLOCKS;
  private static final int VERIFIED_BYTES = 3 * Messages.MAX_BYTES;

  private final Mode mode;
  private final Counters counters = new Counters();
  private final Transport transport;
  private final Client client;
  private final Peer peer;
  private final byte[] frame = new byte[FRAME_BYTES];

  ReducerMeter(Mode mode, Invitation owner, boolean trustedFabric) {
    this.mode = mode;
    transport = new Transport(mode.settings(trustedFabric), 1);
    client =
        transport.client(
            new Identity(Invitation.NAME, owner.secret()), TransferPath.RDMA, counters);
    peer = client.peer(Invitation.NAME, "the owner", () -> completedFuture(owner.socketAddress()));
  }

  @Override
  public String verify(int size) {
    // From an odd message on, so that what an earlier transfer left in a buffer cannot pass.
    verify(Messages.run(size, size, 7, Math.min(MAX_MESSAGES, VERIFIED_BYTES / size)));
    return "path " + path().label();
  }

  void verify(BlockList blocks) {
    read(blocks, true);
  }

  /** Returns how many bytes the blocks had. */
  long read(BlockList blocks) {
    return read(blocks, false);
  }

  private long read(BlockList blocks, boolean compare) {
    long total = 0;
    try (Fetch fetch = client.fetch(List.of(new Source(blocks, peer, null)), false, () -> {})) {
      while (fetch.nextBlock()) {
        long start = blocks.item(fetch.index());
        for (long size = fetch.remaining(), at = 0; at < size; at += FRAME_BYTES) {
          int length = (int) Math.min(FRAME_BYTES, size - at);
          fetch.read(frame, 0, length);
          total += length;
          if (compare
              && !ByteBuffer.wrap(frame, 0, length).equals(Messages.expected(start + at, length))) {
            throw new CommandFailure(
                "wrong bytes arrived by %s, in messages of %d bytes".formatted(mode, size));
          }
        }
      }
    } catch (IOException e) {
      throw new CommandFailure(mode + " failed: " + Failures.describe(e));
    }
    if (total != blocks.size() * blocks.estimatedBytes(0)) {
      throw new CommandFailure(
          "%s brought %d bytes of %d messages".formatted(mode, total, blocks.size()));
    }
    path();
    return total;
  }

  @Override
  public double latencyMicros(int size, Duration time) {
    BlockList one = Messages.run(size, size, 0, 1);
    return size / Pace.of(time, () -> read(one)).bytesPerSecond() * 1e6;
  }

  @Override
  public double megabytesPerSecond(int size, Duration time) {
    BlockList all =
        Messages.run(size, size, 0, Math.min(MAX_MESSAGES, Messages.WORKING_SET_BYTES / size));
    return Pace.of(time, () -> read(all)).bytesPerSecond() / 1e6;
  }

  /** The ladder would otherwise pass TCP's figures off as those of UCX. */
  TransferPath path() {
    Peer.Status status = peer.status();
    if (mode.usesUcx() && counters.bytes(TransferPath.TCP).sum() > 0) {
      String reason = status.reason().isEmpty() ? "UCX failed for a while" : status.reason();
      throw new CommandFailure("%s needs UCX, and %s".formatted(mode, reason));
    }
    return requireNonNull(status.path());
  }

  @Override
  public void close() {
    transport.close();
  }
}
