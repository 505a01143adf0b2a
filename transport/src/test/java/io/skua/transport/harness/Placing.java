package io.skua.transport.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.block.BlockList;
import io.skua.transport.fetch.Client;
import io.skua.transport.fetch.Placer;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Fetches {@link Content} into a device's memory, and checks it and the bytes around it. */
public final class Placing {
  public static final int TARGET_BYTES = 160 << 20;

  private static final int MARGIN = 77;

  private final Client client;
  private final Slab target;
  private final Map<Integer, Placer> peers = new HashMap<>();

  Placing(Client client, Device device) throws IOException {
    this.client = client;
    target = device.allocate(TARGET_BYTES);
  }

  /** A negative size names a block that the owner lacks. */
  Placer.Outcome fetch(int port, int[] sizes) throws IOException {
    BlockList blocks = new BlockList(Content.ARENA);
    int length = IntStream.of(sizes).map(Math::abs).sum();
    ByteBuffer expected = ByteBuffer.allocate(length + 2 * MARGIN);
    target.write(0, expected.duplicate());
    expected.position(MARGIN);
    for (int i = 0; i < sizes.length; i++) {
      long item = Content.item(i, 1, Math.abs(sizes[i]));
      blocks.add(sizes[i] < 0 ? Content.MISSING : item, 0, 1, Math.abs(sizes[i]));
      expected.put(Content.bytes(item, 0, Math.abs(sizes[i])));
    }
    Placer peer = peers.computeIfAbsent(port, at -> client.placer(Node.SERVER, Node.loopback(at)));

    Placer.Outcome outcome = peer.fetch(blocks, new Region(target, MARGIN, length));

    for (int at = 0; at < expected.capacity(); at += 1 << 20) {
      ByteBuffer arrived = ByteBuffer.allocate(Math.min(1 << 20, expected.capacity() - at));
      target.read(at, arrived);
      assertThat(arrived.clear().mismatch(expected.slice(at, arrived.capacity())))
          .as("the first wrong byte after %d", at)
          .isEqualTo(-1);
    }
    return outcome;
  }
}
