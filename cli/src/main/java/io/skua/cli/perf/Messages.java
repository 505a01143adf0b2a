package io.skua.cli.perf;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.Item;
import io.skua.transport.block.RegionItem;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.ucx.SlabSupply;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * The blocks that are moved from memory. Both ends make the same random bytes; a block's group is
 * its size, and its item is where in the working set it starts.
 */
final class Messages implements BlockSource, AutoCloseable {
  static final int MAX_BYTES = 4 << 20;

  /** Far more than a processor's caches hold. */
  static final int WORKING_SET_BYTES = 256 << 20;

  private static final int SLAB_BYTES = 64 << 20;

  /** The bytes repeat after this, which no size divides, so neighbouring messages differ. */
  private static final int PERIOD = MAX_BYTES + 4099;

  private static final byte[] TWO_PERIODS = new byte[2 * PERIOD];

  static {
    // Unlike the newer generators, this one's output is the same on every JDK.
    new Random(1).nextBytes(TWO_PERIODS);
    System.arraycopy(TWO_PERIODS, 0, TWO_PERIODS, PERIOD, PERIOD);
  }

  private final List<Slab> slabs = new ArrayList<>();

  private Messages() {}

  static Messages inBuffers(Device device) throws IOException {
    Messages messages = new Messages();
    for (int i = 0; i < WORKING_SET_BYTES / SLAB_BYTES; i++) {
      messages.add(device.allocate(SLAB_BYTES));
    }
    return messages;
  }

  /** In the memory that an executor's arena has once it is warm. */
  static Messages inArena(SlabSupply supply) throws IOException {
    Messages messages = new Messages();
    for (int i = 0; i < WORKING_SET_BYTES / SLAB_BYTES; i++) {
      supply.expect(SLAB_BYTES);
      supply.awaitNext();
      messages.add(supply.allocate(SLAB_BYTES));
    }
    return messages;
  }

  private void add(Slab slab) throws IOException {
    long start = (long) slabs.size() * SLAB_BYTES;
    slabs.add(slab);
    for (int at = 0; at < slab.size(); at += MAX_BYTES) {
      slab.write(at, expected(start + at, Math.min(MAX_BYTES, slab.size() - at)));
    }
  }

  static ByteBuffer expected(long start, int length) {
    return ByteBuffer.wrap(TWO_PERIODS, (int) (start % PERIOD), length);
  }

  /** Consecutive messages, of which the first has the given number. */
  static BlockList run(long group, int size, int first, int count) {
    BlockList blocks = new BlockList(group, count);
    for (int i = 0; i < count; i++) {
      blocks.add((long) (first + i) * size % WORKING_SET_BYTES, 0, 1, size);
    }
    return blocks;
  }

  @Override
  public boolean inMemory(BlockList blocks) {
    return slabs.get(0).kind() == MemoryKind.HOST;
  }

  @Override
  public Item open(long size, long start) throws FileNotFoundException {
    Slab slab =
        start < 0 || start / SLAB_BYTES >= slabs.size()
            ? null
            : slabs.get((int) (start / SLAB_BYTES));
    if (slab == null || size < 0 || size > slab.size() - start % SLAB_BYTES) {
      throw new FileNotFoundException(
          "there is no message of %d bytes at %d".formatted(size, start));
    }
    return new RegionItem(new Region(slab, (int) (start % SLAB_BYTES), (int) size), () -> {});
  }

  @Override
  public void close() {
    slabs.forEach(Slab::release);
  }
}
