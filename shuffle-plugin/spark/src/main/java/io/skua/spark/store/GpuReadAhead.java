package io.skua.spark.store;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.memory.GpuDevice;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Gives one reader the blocks of one list, in order, from an arena on a GPU. A copy from there
 * costs about the same for one small block as for hundreds, so it copies the next ones too.
 */
public final class GpuReadAhead implements BlockSource {
  private static final int SMALL_BYTES = GpuDevice.BOUNCE_BYTES / 4;

  private final BlockSource store;
  private final Queue<Item> copied = new ArrayDeque<>();

  public GpuReadAhead(BlockSource store) {
    this.store = store;
  }

  @Override
  public Item open(long group, long item) throws IOException {
    return store.open(group, item);
  }

  @Override
  public Item open(BlockList blocks, int index) throws IOException {
    if (!copied.isEmpty()) {
      return copied.remove();
    }
    Item first = store.open(blocks, index);
    Batch batch = new Batch(blocks);
    if (!batch.add(first, index)) {
      return first;
    }
    try {
      int next = index + 1;
      while (next < blocks.size() && batch.tryAdd(next)) {
        next++;
      }
      batch.copy();
      return copied.remove();
    } finally {
      batch.held.forEach(Item::release);
    }
  }

  /** The blocks of one copy, whose outputs stay in the arena until it has ended. */
  private final class Batch implements ByteSink {
    private final BlockList blocks;
    private final List<Item> held = new ArrayList<>();
    private final List<Region> runs = new ArrayList<>();
    private final List<Copied> results = new ArrayList<>();
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private int total;

    Batch(BlockList blocks) {
      this.blocks = blocks;
    }

    /** A block that cannot be opened ends the batch, and fails when the reader comes to it. */
    boolean tryAdd(int index) throws IOException {
      Item item;
      try {
        item = store.open(blocks, index);
      } catch (IOException e) {
        return false;
      }
      boolean added = add(item, index);
      if (!added) {
        item.release();
      }
      return added;
    }

    /** Takes the item over, if its block is small and in the arena. */
    boolean add(Item item, int index) throws IOException {
      if (!item.liesInSlabs()) {
        return false;
      }
      int part = blocks.firstPart(index);
      long start = item.offsetOf(part);
      long length = item.offsetOf(blocks.endPart(index)) - start;
      if (length > Math.min(SMALL_BYTES, GpuDevice.BOUNCE_BYTES - total)) {
        return false;
      }
      held.add(item);
      results.add(new Copied(this, part, blocks.endPart(index), total, total + (int) length));
      item.read(part, start, (int) length, this);
      return true;
    }

    @Override
    public void take(Slab slab, int offset, int length) {
      runs.add(new Region(slab, offset, length));
      total += length;
    }

    @Override
    public ByteBuffer reserve(int length) throws IOException {
      throw new IOException("the block does not lie in the arena after all");
    }

    void copy() throws IOException {
      bytes = ByteBuffer.allocate(total);
      if (total > 0) {
        ((GpuDevice) runs.get(0).slab().device()).read(runs, bytes);
      }
      copied.addAll(results);
    }
  }

  /** One block on the heap. It knows only where that block starts and ends. */
  private record Copied(Batch batch, int firstPart, int parts, int start, int end) implements Item {
    @Override
    public long offsetOf(int part) {
      return part == firstPart ? start : end;
    }

    @Override
    public void read(int part, long position, int length, ByteSink sink) throws IOException {
      sink.reserve(length).put(batch.bytes.array(), (int) position, length);
    }

    @Override
    public void release() {}
  }
}
