package io.skua.cli.perf;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.Item;
import io.skua.transport.block.RegionItem;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;

/**
 * The blocks that are moved. Both ends make the same random bytes; a block's group is its size, and
 * its item is where in those bytes it starts.
 */
final class Messages implements BlockSource, AutoCloseable {
  static final int MAX_BYTES = 4 << 20;

  /** Leaves the largest message room to start at different places. */
  static final int SOURCE_BYTES = MAX_BYTES + (64 << 10);

  private static final byte[] BYTES = new byte[SOURCE_BYTES];

  static {
    // Unlike the newer generators, this one's output is the same on every JDK.
    new Random(1).nextBytes(BYTES);
  }

  private final Slab source;

  Messages(Device device) throws IOException {
    source = device.allocate(SOURCE_BYTES);
    source.write(0, ByteBuffer.wrap(BYTES));
  }

  static ByteBuffer expected(long start, int length) {
    return ByteBuffer.wrap(BYTES, Math.toIntExact(start), length);
  }

  @Override
  public boolean inMemory(BlockList blocks) {
    return source.kind() == MemoryKind.HOST;
  }

  @Override
  public Item open(long size, long start) throws FileNotFoundException {
    if (size < 0 || size > MAX_BYTES || start < 0 || start > SOURCE_BYTES - size) {
      throw new FileNotFoundException("there is no message of " + size + " bytes at " + start);
    }
    return new RegionItem(new Region(source, (int) start, (int) size), () -> {});
  }

  @Override
  public void close() {
    source.release();
  }
}
