package io.skua.transport.memory;

import io.skua.ucp.Gpu;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** The host's memory, or one GPU's: where slabs come from. Any thread may call it. */
public sealed interface Device permits HostDevice, GpuDevice {
  /** The host's own memory. */
  static Device host() {
    return HostDevice.INSTANCE;
  }

  /** The exception says which kind is not available, and why. The host has no ordinal. */
  static Device open(MemoryKind kind, int ordinal) throws IOException {
    if (kind == MemoryKind.HOST) {
      return host();
    }
    try {
      return new GpuDevice(kind, Gpu.open(kind.forUcx(), ordinal));
    } catch (IOException e) {
      throw new IOException(kind + " memory is not available: " + e.getMessage(), e);
    }
  }

  /** How many GPUs of a kind there are, without opening any. The exception says why none. */
  static int count(MemoryKind kind) throws IOException {
    return Gpu.count(kind.forUcx());
  }

  MemoryKind kind();

  Slab allocate(int bytes) throws IOException;

  /** Makes a slab of memory that the caller owns, and keeps allocated until the slab is let go. */
  Slab adopt(long address, int bytes) throws IOException;

  /** Makes this the calling thread's device, as UCX needs. */
  void select() throws IOException;

  /** Does now what the first {@link #gather} within the device would have to wait for. */
  default void prepare() {}

  /** Makes copies to and from a host slab faster where it can, and returns how to undo that. */
  Runnable pin(Slab host);

  /** Fills the target from one of this device's slabs. */
  void read(Slab source, int offset, ByteBuffer target) throws IOException;

  /** Copies regions of this device's, one after another, to one of its own or of a pool's. */
  void gather(List<Region> sources, Region target) throws IOException;

  /** Drains the source into one of this device's slabs. */
  void write(ByteBuffer source, Slab target, int offset) throws IOException;
}
