package io.skua.transport.memory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lends regions of any size from a budget of native memory, and never waits. Slabs are allocated as
 * they are needed, and the lowest free address goes first, since memory that has been touched is
 * much faster than memory that has not. Any thread may call it.
 */
public final class Arena implements AutoCloseable {
  /** Where an arena's memory comes from. */
  public interface Slabs {
    Slab allocate(int bytes) throws IOException;

    /** Hears the size of the slab that will be asked for next, which is 0 after the last. */
    default void expect(int bytes) {}
  }

  private static final Logger LOG = LoggerFactory.getLogger(Arena.class);
  private static final long MIN_SLAB_BYTES = 64 << 20;
  private static final long MAX_SLAB_BYTES = 1 << 30;
  private static final int PREFERRED_SLABS = 32;

  /** Regions come in multiples of this, which keeps useless slivers off the free list. */
  private static final int GRAIN_BYTES = 4096;

  private final Slabs newSlab;
  private final long slabBytes;
  private final List<Slab> slabs = new ArrayList<>();
  private final NavigableSet<Region> free =
      new TreeSet<>(
          Comparator.<Region>comparingLong(region -> region.slab().id())
              .thenComparingInt(Region::offset));
  private volatile long capacity;
  private long allocated;
  private long used;
  private boolean closed;

  public Arena(long capacity) {
    this(capacity, Device.host()::allocate);
  }

  /** Makes an arena in any memory. */
  public Arena(long capacity, Slabs newSlab) {
    this.newSlab = newSlab;
    this.capacity = capacity & -GRAIN_BYTES;
    this.slabBytes =
        Math.max(MIN_SLAB_BYTES, Math.min(MAX_SLAB_BYTES, capacity / PREFERRED_SLABS))
            & -GRAIN_BYTES;
    newSlab.expect((int) Math.min(slabBytes, this.capacity));
  }

  /** Returns at least {@code min} bytes, and {@code preferred} where it can, or null if full. */
  public synchronized @Nullable Region allocate(int min, int preferred) {
    Region found = closed ? null : firstFit(Math.max(min, 1));
    if (found == null) {
      return null;
    }
    free.remove(found);
    used += found.length();
    return shrink(found, Math.max(min, preferred));
  }

  private @Nullable Region firstFit(int min) {
    if (capacity - used < min) {
      return null;
    }
    for (Region region : free) {
      if (region.length() >= min) {
        return region;
      }
    }
    int size = (int) Math.min(slabBytes, capacity - allocated);
    if (size < min) {
      return null;
    }
    Slab slab;
    try {
      slab = newSlab.allocate(size);
    } catch (IOException e) {
      LOG.warn(
          "Skua's arena stays at {} of {} MiB, and the rest goes to files. Reason: {}.",
          allocated >> 20,
          capacity >> 20,
          e.getMessage());
      capacity = allocated;
      return null;
    }
    slabs.add(slab);
    allocated += size;
    newSlab.expect((int) Math.min(slabBytes, capacity - allocated));
    return new Region(slab, 0, size);
  }

  /** Takes back all but the start of a region, and returns what remains on loan. */
  public synchronized Region shrink(Region region, int keep) {
    long kept = (Math.max(keep, 1L) + GRAIN_BYTES - 1) & -GRAIN_BYTES;
    if (kept >= region.length()) {
      return region;
    }
    Region head = region.first((int) kept);
    release(
        new Region(
            region.slab(), region.offset() + head.length(), region.length() - head.length()));
    return head;
  }

  public synchronized void release(Region region) {
    used -= region.length();
    Region merged = merge(free.lower(region), region, region);
    free.add(merge(merged, free.higher(merged), merged));
    freeIfUnused();
  }

  private Region merge(@Nullable Region low, @Nullable Region high, Region otherwise) {
    if (low == null
        || high == null
        || low.slab() != high.slab()
        || low.offset() + low.length() != high.offset()) {
      return otherwise;
    }
    free.remove(low);
    free.remove(high);
    return low.first(low.length() + high.length());
  }

  public long capacity() {
    return capacity;
  }

  public synchronized long used() {
    return used;
  }

  /** Stops lending. The memory goes when the last region comes back. */
  @Override
  public synchronized void close() {
    closed = true;
    newSlab.expect(0);
    freeIfUnused();
  }

  private void freeIfUnused() {
    if (closed && used == 0) {
      slabs.forEach(Slab::release);
      slabs.clear();
      free.clear();
    }
  }
}
