package io.skua.transport.ucx;

import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.ucp.Binding;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * Bounds how much of its peers' memory counts in this process's resident size, by which YARN kills
 * containers. A page of a mapped slab counts from when it is read until it is dropped. Dropping one
 * is harmless, since the next read brings it back. Any thread may call it.
 */
public final class ResidentWindow {
  /** With one byte that is read, the kernel may map the whole huge page around it. */
  private static final int PAGE_BYTES = Slab.HUGE_PAGE_BYTES;

  private static final int MAX_PAGES = (32 << 20) / PAGE_BYTES;

  private Map<Slab, BitSet> resident = new HashMap<>();
  private int pages;

  /** Says that a region of a mapped slab, which the caller holds, is about to be read. */
  public void touch(Region region) {
    int from = region.offset() / PAGE_BYTES;
    int to = (region.offset() + region.length() - 1) / PAGE_BYTES + 1;
    Map<Slab, BitSet> dropped = Map.of();
    synchronized (this) {
      BitSet known = resident.get(region.slab());
      if (known != null && known.nextClearBit(from) >= to) {
        return;
      }
      if (pages >= MAX_PAGES) {
        dropped = resident;
        resident = new HashMap<>();
        pages = 0;
      }
      BitSet touched = resident.computeIfAbsent(region.slab(), slab -> new BitSet());
      pages -= touched.cardinality();
      touched.set(from, to);
      pages += touched.cardinality();
    }
    dropped.keySet().forEach(ResidentWindow::drop);
  }

  /** All of the slab, so that a page which was read just after it was last dropped goes too. */
  private static void drop(Slab slab) {
    // The address of one that has been unmapped may now be anybody's private memory.
    if (slab.tryRetain()) {
      slab.advise(Binding.Advice.DROP_PAGES);
      slab.release();
    }
  }
}
