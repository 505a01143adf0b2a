package io.skua.transport.harness;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.memory.Arena;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Serves {@link Content}, and counts the items that have not been released. */
public final class ContentSource implements BlockSource {
  /** What it takes of a device at its start. */
  public static final int SLAB_BYTES = 64 << 20;

  /** No multiple of a buffer, so that pages and transfers end in different places. */
  private static final int PAGE_BYTES = 100 << 10;

  private final Arena arena;
  private final int pageBytes;
  private final Map<Long, List<Region>> pages = new ConcurrentHashMap<>();
  private final AtomicInteger open = new AtomicInteger();

  public ContentSource() {
    this(Device.host());
  }

  ContentSource(Device device) {
    arena = new Arena(4L * SLAB_BYTES, device::allocate);
    if (device.kind() != MemoryKind.HOST) {
      arena.release(arena.allocate(1, 1));
    }
    // A GPU's transfers are as large as its pages.
    pageBytes = device.kind() == MemoryKind.HOST ? PAGE_BYTES : 25 * PAGE_BYTES;
  }

  public int openItems() {
    return open.get();
  }

  @Override
  public boolean inMemory(BlockList blocks) {
    return blocks.group() != Content.STAGED;
  }

  @Override
  public Item open(long group, long id) throws IOException {
    if (id == Content.MISSING) {
      throw new IOException("no such output");
    }
    open.incrementAndGet();
    return new Item() {
      @Override
      public int parts() {
        return Content.parts(id);
      }

      @Override
      public long offsetOf(int part) {
        return Content.offsetOf(id, part);
      }

      @Override
      public void read(int part, long position, int length, ByteSink sink) throws IOException {
        if (group == Content.STAGED) {
          sink.reserve(length).put(Content.bytes(id, position, length));
        } else {
          readPages(id, position, length, sink);
        }
      }

      @Override
      public void release() {
        open.decrementAndGet();
      }
    };
  }

  private void readPages(long id, long position, int length, ByteSink sink) throws IOException {
    List<Region> stored = pages.computeIfAbsent(id, this::store);
    for (long at = position, end = position + length; at < end; ) {
      Region page = stored.get((int) (at / pageBytes));
      int within = (int) (at % pageBytes);
      int piece = (int) Math.min(end - at, pageBytes - within);
      sink.take(page.slab(), page.offset() + within, piece);
      at += piece;
    }
  }

  private List<Region> store(long id) {
    List<Region> stored = new ArrayList<>();
    long length = Content.offsetOf(id, Content.parts(id));
    for (long at = 0; at < length; at += pageBytes) {
      int bytes = (int) Math.min(pageBytes, length - at);
      Region page = arena.allocate(bytes, bytes);
      try {
        page.slab().write(page.offset(), ByteBuffer.wrap(Content.bytes(id, at, bytes)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      stored.add(page);
    }
    return stored;
  }
}
