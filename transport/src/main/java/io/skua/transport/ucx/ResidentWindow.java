package io.skua.transport.ucx;

import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.ucp.Binding;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Bounds how much of its peers' memory counts in this process's resident size, by which YARN kills
 * containers. A page of a mapped slab counts from when it is read until it is dropped. Dropping one
 * is harmless, since the next read brings it back. Any thread may call it.
 */
public final class ResidentWindow {
  private static final long LIMIT_BYTES = 32 << 20;

  /** With a page that is read, the kernel maps the others of this aligned range. */
  private static final long FAULT_BYTES = 64 << 10;

  private final Map<Slab, BitSet> resident = new HashMap<>();
  private long bytes;

  /** Says that a region of a mapped slab, which the caller holds, is about to be read. */
  public void touch(Region region) {
    long start = region.slab().address() / FAULT_BYTES;
    int from = (int) (region.address() / FAULT_BYTES - start);
    int to = (int) ((region.address() + region.length() - 1) / FAULT_BYTES - start) + 1;
    List<Slab> dropped = List.of();
    synchronized (this) {
      if (bytes > LIMIT_BYTES) {
        dropped = List.copyOf(resident.keySet());
        resident.clear();
        bytes = 0;
      }
      BitSet ranges = resident.computeIfAbsent(region.slab(), slab -> new BitSet());
      for (int range = ranges.nextClearBit(from); range < to; range = ranges.nextClearBit(range)) {
        ranges.set(range);
        bytes += FAULT_BYTES;
      }
    }
    for (Slab slab : dropped) {
      // The address of one that has been unmapped may now be anybody's private memory.
      if (slab.tryRetain()) {
        Binding.advise(slab.address(), slab.size(), Binding.Advice.DROP_PAGES);
        slab.release();
      }
    }
  }
}
