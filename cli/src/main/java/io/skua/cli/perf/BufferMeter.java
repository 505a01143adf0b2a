package io.skua.cli.perf;

import io.skua.cli.CommandFailure;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Placer;
import io.skua.transport.link.Identity;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.peer.Counters;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reads as an engine with its own buffers does: into one large buffer, which may be on a GPU. */
final class BufferMeter implements Meter {
  private static final int VERIFIED_MESSAGES = 4;

  private final Mode mode;
  private final Slab target;
  private final Transport transport;
  private final Placer peer;
  private Placer.@Nullable Outcome first;

  BufferMeter(Mode mode, Invitation owner, Device device, boolean trustedFabric)
      throws IOException {
    this.mode = mode;
    // A GPU moves the smaller size in less time than a request takes.
    target =
        device.allocate(device.kind() == MemoryKind.HOST ? 16 << 20 : 2 * Wire.MAX_TRANSFER_BYTES);
    transport = Transport.onDevice(mode.settings(trustedFabric), 1, device);
    peer =
        transport
            .client(
                new Identity(Invitation.NAME, owner.secret()), TransferPath.RDMA, new Counters())
            .placer(Invitation.NAME, owner.socketAddress());
  }

  @Override
  public String verify(int size) {
    BlockList blocks = blocks(size, VERIFIED_MESSAGES);
    ByteBuffer arrived = ByteBuffer.allocate(VERIFIED_MESSAGES * size);
    try {
      target.write(0, arrived);
      Placer.Outcome outcome = fetch(blocks);
      target.read(0, arrived.clear());
      for (int i = 0; i < blocks.size(); i++) {
        if (!arrived.slice(i * size, size).equals(Messages.expected(blocks.item(i), size))) {
          throw new CommandFailure(
              "wrong bytes arrived by %s, in messages of %d bytes".formatted(mode, size));
        }
      }
      return "path %s, into %s memory, %s %s"
          .formatted(
              outcome.path().label(),
              target.kind(),
              outcome.direct() ? "direct, lanes" : "staged, since",
              outcome.detail());
    } catch (IOException e) {
      throw new CommandFailure(mode + " failed: " + e.getMessage());
    }
  }

  @Override
  public double latencyMicros(int size, Duration time) {
    return nanosEach(blocks(size, 1), time) / 1e3;
  }

  @Override
  public double megabytesPerSecond(int size, Duration time) {
    int count = Math.min(4 * Wire.MAX_BLOCKS, target.size() / size);
    return 1e3 * size * count / nanosEach(blocks(size, count), time);
  }

  private double nanosEach(BlockList blocks, Duration time) {
    long start = System.nanoTime();
    long repeats = 0;
    do {
      fetch(blocks);
      repeats++;
    } while (System.nanoTime() - start < time.toNanos());
    return (double) (System.nanoTime() - start) / repeats;
  }

  /** No two are neighbours, which would be copied as one. */
  private static BlockList blocks(int size, int count) {
    BlockList blocks = new BlockList(size, count);
    for (int i = 0; i < count; i++) {
      blocks.add(3L * i * size % Messages.WORKING_SET_BYTES, 0, 1, size);
    }
    return blocks;
  }

  /** The ladder would otherwise pass one rung's figures off as another's. */
  private Placer.Outcome fetch(BlockList blocks) {
    Placer.Outcome outcome;
    try {
      outcome = peer.fetch(blocks, new Region(target, 0, (int) blocks.group() * blocks.size()));
    } catch (IOException e) {
      throw new CommandFailure(mode + " failed: " + e.getMessage());
    }
    if (mode.usesUcx() && outcome.path() == TransferPath.TCP) {
      throw new CommandFailure("%s needs UCX, and %s".formatted(mode, outcome.detail()));
    }
    if (first == null) {
      first = outcome;
    } else if (first.direct() != outcome.direct()) {
      throw new CommandFailure(mode + " changed its way in mid-test: " + outcome.detail());
    }
    return outcome;
  }

  @Override
  public void close() {
    transport.close();
    target.release();
  }
}
