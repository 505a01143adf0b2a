package io.skua.transport.ucx;

import io.skua.transport.memory.Device;
import io.skua.transport.memory.OutOfReach;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.ucp.UcpRemoteKey;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One peer's slabs as a channel reaches them: by their keys, or mapped into this process. It
 * belongs to the driver's thread, except where a method says otherwise.
 */
final class PeerSlabs {
  /** Makes a slab's key usable on the channel's endpoint. */
  interface Unpacker {
    UcpRemoteKey unpack(RemoteSlab slab) throws IOException;
  }

  private static final String NO_IPC =
      "IPC cannot map the peer's buffer. That needs memory from Exchange.allocate or cudaMalloc, on a GPU that this one can reach";

  private final Unpacker unpacker;
  private final Consumer<UcpRemoteKey> dispose;
  private final Map<Long, UcpRemoteKey> keys = new HashMap<>();
  private final Map<Long, Optional<Slab>> mapped = new ConcurrentHashMap<>();

  /** Whichever thread is the last to read a mapping calls {@code dispose} with its key. */
  PeerSlabs(Unpacker unpacker, Consumer<UcpRemoteKey> dispose) {
    this.unpacker = unpacker;
    this.dispose = dispose;
  }

  UcpRemoteKey keyOf(RemoteSlab slab) throws IOException {
    UcpRemoteKey key = keys.get(slab.id());
    if (key == null) {
      key = unpacker.unpack(slab);
      keys.put(slab.id(), key);
    }
    return key;
  }

  /** Whether the peer shares the extent's slab, and mapping it is yet to be tried. Any thread. */
  boolean awaitsMapping(Extent extent) {
    return extent.slab().shared() && !mapped.containsKey(extent.slab().id());
  }

  void map(List<Extent> extents) throws IOException {
    for (Extent extent : extents) {
      if (awaitsMapping(extent)) {
        mapped.put(extent.slab().id(), map(extent.slab()));
      }
    }
  }

  /** The mapping has a key of its own, which outlives the channel while a task is reading. */
  private Optional<Slab> map(RemoteSlab slab) throws IOException {
    UcpRemoteKey key = unpacker.unpack(slab);
    OptionalLong local = key.map(slab.address());
    if (local.isEmpty()) {
      key.close();
      return Optional.empty();
    }
    return Optional.of(Slab.shared(local.getAsLong(), slab.size(), () -> dispose.accept(key)));
  }

  /** Any thread may call it. */
  @Nullable Region retainMapped(Extent extent) {
    Slab slab = mapped.getOrDefault(extent.slab().id(), Optional.empty()).orElse(null);
    return slab != null && slab.tryRetain()
        ? new Region(slab, extent.offset(), extent.length())
        : null;
  }

  /** Where extents lie for a GPU of this process, until the driver's turn ends. */
  List<Region> mapOnGpu(List<Extent> extents, Device gpu) throws IOException {
    Map<Long, Slab> slabs = new HashMap<>();
    List<Region> regions = new ArrayList<>(extents.size());
    for (Extent extent : extents) {
      RemoteSlab remote = extent.slab();
      Slab slab = slabs.get(remote.id());
      if (slab == null) {
        long address =
            keyOf(remote).map(remote.address()).orElseThrow(() -> new OutOfReach(NO_IPC));
        slab = gpu.adopt(address, remote.size());
        slabs.put(remote.id(), slab);
      }
      regions.add(new Region(slab, extent.offset(), extent.length()));
    }
    return regions;
  }

  /** Each mapping goes once its last reader has released it. */
  void unmap() {
    mapped.values().forEach(slab -> slab.ifPresent(Slab::release));
    mapped.clear();
  }

  /** Only once no operation is left, since UCX reads the keys of those that it has queued. */
  void closeKeys() {
    keys.values().forEach(UcpRemoteKey::close);
  }
}
