package io.skua.transport.ucx;

import static java.util.Objects.requireNonNull;

import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Message.Extent;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The slabs that UCX knows. Each is registered once, and stays so until the worker is gone. */
final class Registrations implements AutoCloseable {
  private record Registration(UcpMemory memory, byte[] key) {}

  private final UcpContext context;
  private final Map<Slab, Registration> bySlab = new ConcurrentHashMap<>();

  Registrations(UcpContext context) {
    this.context = context;
  }

  /** Only on the driver's thread. */
  UcpMemory of(Slab slab) throws UcpException {
    Registration known = bySlab.get(slab);
    if (known != null) {
      return known.memory();
    }
    UcpMemory memory = context.map(slab.address(), slab.size(), slab.kind().forUcx());
    try {
      bySlab.put(slab, new Registration(memory, memory.packKey()));
    } catch (UcpException e) {
      memory.close();
      throw e;
    }
    slab.retain();
    return memory;
  }

  /** For a slab that is registered. */
  byte[] keyOf(Slab slab) {
    return requireNonNull(bySlab.get(slab)).key();
  }

  /** On any thread. */
  boolean covers(List<Region> regions) {
    for (Region region : regions) {
      if (!bySlab.containsKey(region.slab())) {
        return false;
      }
    }
    return true;
  }

  /** On any thread, for regions that this {@link #covers}. */
  List<Extent> extents(List<Region> regions) {
    List<Extent> extents = new ArrayList<>(regions.size());
    for (Region region : regions) {
      byte[] key = keyOf(region.slab());
      extents.add(new Extent(region.slab().id(), key, region.address(), region.length()));
    }
    return extents;
  }

  @Override
  public void close() {
    bySlab.forEach(
        (slab, registration) -> {
          registration.memory().close();
          slab.release();
        });
  }
}
