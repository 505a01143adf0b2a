package io.skua.blocks;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.Item;
import io.skua.transport.block.RegionItem;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The published blocks, and how many transfers are reading each. Any thread may call it. */
final class Catalog implements BlockSource {
  private static final class Entry {
    final Region region;
    final CompletableFuture<Void> unused = new CompletableFuture<>();
    int readers;
    boolean withdrawn;

    Entry(Region region) {
      this.region = region;
    }
  }

  private final MemoryKind kind;
  private final Map<Long, Entry> entries = new HashMap<>();

  /** From a random start, so that a new process at an old address has none of the old ids. */
  private final long firstId = new SecureRandom().nextLong();

  private long nextId = firstId;

  Catalog(MemoryKind kind) {
    this.kind = kind;
  }

  synchronized Block publish(Region region) {
    entries.put(nextId, new Entry(region));
    return new Block(nextId++, region.length());
  }

  /** Whether the block was published here, even if it has been withdrawn since. */
  synchronized boolean issued(Block block) {
    return Long.compareUnsigned(block.id() - firstId, nextId - firstId) < 0;
  }

  /** Copies blocks that are published here, one after another, into the target. */
  void copy(List<Block> blocks, Region target) throws IOException {
    List<RegionItem> held = new ArrayList<>(blocks.size());
    try {
      for (Block block : blocks) {
        RegionItem item = open(0, block.id());
        held.add(item);
        if (item.region().length() != block.length()) {
          throw new IOException(
              "block %d has %d bytes, not %d"
                  .formatted(block.id(), item.region().length(), block.length()));
        }
      }
      target.slab().device().gather(held.stream().map(RegionItem::region).toList(), target);
    } finally {
      held.forEach(Item::release);
    }
  }

  CompletableFuture<Void> withdraw(long id) {
    Entry entry;
    synchronized (this) {
      entry = entries.get(id);
      if (entry == null) {
        return CompletableFuture.completedFuture(null);
      }
      entry.withdrawn = true;
    }
    settle(id, entry, 0);
    return entry.unused.copy();
  }

  @Override
  public synchronized RegionItem open(long group, long id) throws FileNotFoundException {
    Entry entry = entries.get(id);
    if (entry == null || entry.withdrawn) {
      throw new FileNotFoundException("block " + id + " is not published here");
    }
    entry.readers++;
    return new RegionItem(entry.region, () -> settle(id, entry, 1));
  }

  @Override
  public boolean inMemory(BlockList blocks) {
    return kind == MemoryKind.HOST;
  }

  private void settle(long id, Entry entry, int readersDone) {
    synchronized (this) {
      entry.readers -= readersDone;
      if (!entry.withdrawn || entry.readers > 0) {
        return;
      }
      entries.remove(id);
    }
    // Not on a network thread, since the engine's code follows.
    entry.unused.completeAsync(() -> null);
  }

  /** Completes when no peer is reading any block. */
  CompletableFuture<Void> withdrawAll() {
    List<Long> ids;
    synchronized (this) {
      ids = List.copyOf(entries.keySet());
    }
    return CompletableFuture.allOf(
        ids.stream().map(this::withdraw).toArray(CompletableFuture<?>[]::new));
  }

  /** Once the server has stopped. */
  void close() {
    List<Entry> left;
    synchronized (this) {
      left = List.copyOf(entries.values());
      entries.clear();
    }
    left.forEach(entry -> entry.unused.completeAsync(() -> null));
  }
}
