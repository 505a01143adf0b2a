package io.skua.transport.harness;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.memory.Arena;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.ucx.SlabSupply;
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

  private record Key(long group, long id) {}

  private final Arena arena;
  private final SlabSupply sharedSlabs;
  private final int pageBytes;
  private final Map<Key, List<Region>> pages = new ConcurrentHashMap<>();
  private final ContentFile file = new ContentFile();
  private final AtomicInteger open = new AtomicInteger();
  private Arena shared;

  public ContentSource() {
    this(Device.host(), null);
  }

  ContentSource(Device device, SlabSupply sharedSlabs) {
    this.sharedSlabs = sharedSlabs;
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
    return blocks.group() == Content.ARENA || blocks.group() == Content.SHARED;
  }

  synchronized void awaitSharedMemory() {
    shared = new Arena(SLAB_BYTES, sharedSlabs);
    sharedSlabs.awaitNext();
  }

  void moveEverything() {
    List<List<Region>> old = List.copyOf(pages.values());
    pages.clear();
    old.forEach(stored -> stored.forEach(page -> page.view().put(new byte[page.length()])));
  }

  void close() {
    file.close();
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
        } else if (group == Content.FILE) {
          sink.take(file, file.startOf(id) + position, length);
        } else {
          readPages(new Key(group, id), position, length, sink);
        }
      }

      @Override
      public boolean liesInSlabs() {
        return group == Content.ARENA || group == Content.SHARED;
      }

      @Override
      public void release() {
        open.decrementAndGet();
      }
    };
  }

  private void readPages(Key key, long position, int length, ByteSink sink) throws IOException {
    List<Region> stored = pages.computeIfAbsent(key, this::store);
    for (long at = position, end = position + length; at < end; ) {
      Region page = stored.get((int) (at / pageBytes));
      int within = (int) (at % pageBytes);
      int piece = (int) Math.min(end - at, pageBytes - within);
      sink.take(page.slab(), page.offset() + within, piece);
      at += piece;
    }
  }

  private synchronized List<Region> store(Key key) {
    long id = key.id();
    Arena from = key.group() == Content.SHARED && shared != null ? shared : arena;
    List<Region> stored = new ArrayList<>();
    long length = Content.offsetOf(id, Content.parts(id));
    for (long at = 0; at < length; at += pageBytes) {
      int bytes = (int) Math.min(pageBytes, length - at);
      Region page = from.allocate(bytes, bytes);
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
