package io.skua.transport.block;

import static java.util.Objects.requireNonNull;

import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Rung 0: blocks that are in this process. */
public final class LocalBlocks implements BlockStream {
  private final BlockSource source;
  private final BlockList blocks;
  private final ArraySink sink = new ArraySink();
  private int index = -1;
  private @Nullable Item item;
  private long position;
  private long end;

  public LocalBlocks(BlockSource source, BlockList blocks) {
    this.source = source;
    this.blocks = blocks;
  }

  @Override
  public boolean nextBlock() throws IOException {
    close();
    if (index + 1 == blocks.size()) {
      return false;
    }
    item = source.open(blocks, ++index);
    position = item.offsetOf(blocks.firstPart(index));
    end = item.offsetOf(blocks.endPart(index));
    return true;
  }

  @Override
  public BlockList list() {
    return blocks;
  }

  @Override
  public int index() {
    return index;
  }

  @Override
  public long remaining() {
    return end - position;
  }

  /** Leaves out some of the current block's bytes. */
  public void skip(long bytes) {
    position += bytes;
  }

  @Override
  public void read(byte[] target, int offset, int length) throws IOException {
    sink.pointAt(target, offset);
    requireNonNull(item).read(blocks.firstPart(index), position, length, sink);
    position += length;
  }

  @Override
  public void close() {
    if (item != null) {
      item.release();
      item = null;
    }
  }

  private static final class ArraySink implements ByteSink {
    private ByteBuffer target = ByteBuffer.allocate(0);
    private int next;

    void pointAt(byte[] array, int offset) {
      if (target.array() != array) {
        target = ByteBuffer.wrap(array);
      }
      next = offset;
    }

    @Override
    public void take(Slab slab, int offset, int length) throws IOException {
      slab.read(offset, reserve(length));
    }

    @Override
    public ByteBuffer reserve(int length) {
      next += length;
      return target.limit(next).position(next - length);
    }
  }
}
