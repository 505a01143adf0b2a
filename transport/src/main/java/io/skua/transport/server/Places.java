package io.skua.transport.server;

import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Wire;
import io.skua.transport.ucx.UcxMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Notes where blocks lie in the host's slabs, for a reader to fetch them from by itself. Nothing is
 * held there. One thread at a time uses it.
 */
final class Places implements ByteSink {
  private static final int STEP_BYTES = 16 << 20;

  private final List<Region> regions = new ArrayList<>();
  private final List<Long> positions = new ArrayList<>();
  private long position;

  /**
   * Notes a range of an item, if it lies in slabs. Its first byte is at {@code from} of the run.
   */
  void locate(Item item, int part, long start, long length, long from) throws IOException {
    position = from;
    for (long done = 0; item.liesInSlabs() && done < length && !isFull(); done += STEP_BYTES) {
      item.read(part, start + done, (int) Math.min(STEP_BYTES, length - done), this);
    }
  }

  @Override
  public void take(Slab slab, int offset, int length) {
    if (slab.kind() == MemoryKind.HOST && !isFull()) {
      regions.add(new Region(slab, offset, length));
      positions.add(position);
    }
    position += length;
  }

  @Override
  public ByteBuffer reserve(int length) throws IOException {
    throw new IOException("the block does not lie in slabs after all");
  }

  boolean isEmpty() {
    return regions.isEmpty();
  }

  boolean isFull() {
    return regions.size() == Wire.MAX_BLOCKS;
  }

  List<Region> regions() {
    return regions;
  }

  /** Once their slabs are registered. */
  List<Place> describe(UcxMemory memory) throws IOException {
    List<Place> places = new ArrayList<>(regions.size());
    for (int i = 0; i < regions.size(); i++) {
      places.add(new Place(positions.get(i), memory.extentOf(regions.get(i))));
    }
    return places;
  }
}
