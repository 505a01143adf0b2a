package io.skua.transport.memory;

import io.skua.ucp.Gpu;
import io.skua.ucp.GpuCopier;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A GPU's memory, which only the vendor's copies may touch. */
public record GpuDevice(MemoryKind kind, Gpu gpu) implements Device {
  private static final Logger LOG = LoggerFactory.getLogger(GpuDevice.class);

  /** The most that {@link #read(List, ByteBuffer)} takes. */
  public static final int BOUNCE_BYTES = 256 << 10;

  /**
   * Pinned memory for copies to and from the heap, which has no fixed address. There are as many as
   * such copies have ever run at once.
   */
  private static final Queue<Slab> IDLE_BOUNCES = new ConcurrentLinkedQueue<>();

  @Override
  public Slab allocate(int bytes) throws IOException {
    long address = gpu.allocate(bytes);
    return new Slab(this, address, bytes, () -> gpu.free(address));
  }

  @Override
  public Slab adopt(long address, int bytes) throws IOException {
    if (!gpu.holds(address, bytes)) {
      throw new IOException(
          "the %d bytes at 0x%x are not within one allocation of %s memory"
              .formatted(bytes, address, kind));
    }
    return new Slab(this, address, bytes, () -> {});
  }

  @Override
  public void select() throws IOException {
    gpu.select();
  }

  @Override
  public void prepare() {
    try {
      gpu.copier().prepare();
    } catch (IOException e) {
      LOG.warn(
          "Skua's copies of small blocks within the GPU will be slower. Reason: {}.",
          e.getMessage());
    }
  }

  @Override
  public Runnable pin(Slab host) {
    long address = NativeMemory.address(host.bytes());
    try {
      gpu.pin(address, host.size());
      return () -> gpu.unpin(address);
    } catch (IOException e) {
      LOG.warn("Skua's copies to and from the GPU will be slower. Reason: {}.", e.getMessage());
      return () -> {};
    }
  }

  @Override
  public void read(Slab source, int offset, ByteBuffer target) throws IOException {
    if (target.isDirect()) {
      copy(NativeMemory.address(target) + target.position(), source.address() + offset, target);
    }
    for (int at = offset; target.hasRemaining(); at += BOUNCE_BYTES) {
      read(List.of(new Region(source, at, Math.min(BOUNCE_BYTES, target.remaining()))), target);
    }
  }

  /** Appends regions of this device's to the target, with one copy from the GPU. */
  public void read(List<Region> sources, ByteBuffer target) throws IOException {
    Slab bounce = takeBounce();
    try {
      gather(sources, new Region(bounce, 0, BOUNCE_BYTES));
      target.put(bounce.bytes().slice(0, sources.stream().mapToInt(Region::length).sum()));
    } finally {
      IDLE_BOUNCES.add(bounce);
    }
  }

  @Override
  public void gather(List<Region> sources, Region target) throws IOException {
    boolean toHost = target.slab().kind() == MemoryKind.HOST;
    // A shared slab has two mappings, and the pinned one is the CPU's.
    long to = toHost ? NativeMemory.address(target.view()) : target.address();
    int filled = 0;
    GpuCopier.Runs runs = new GpuCopier.Runs();
    Region last = null;
    for (Region source : sources) {
      Objects.checkFromIndexSize(filled, source.length(), target.length());
      // Two slabs may be neighbours too, but no copy may cross from one into the next.
      if (last != null
          && last.slab() == source.slab()
          && last.offset() + last.length() == source.offset()) {
        runs.extend(source.length());
        last = source;
      } else if (source.length() > 0) {
        runs.add(to + filled, source.address(), source.length());
        last = source;
      }
      filled += source.length();
    }
    if (toHost) {
      gpu.copier().copyToHost(runs);
    } else {
      gpu.copier().copy(runs);
    }
  }

  @Override
  public void write(ByteBuffer source, Slab target, int offset) throws IOException {
    if (source.isDirect()) {
      copy(target.address() + offset, NativeMemory.address(source) + source.position(), source);
      return;
    }
    Slab bounce = takeBounce();
    try {
      for (int at = offset; source.hasRemaining(); at += BOUNCE_BYTES) {
        int bytes = Math.min(BOUNCE_BYTES, source.remaining());
        bounce.bytes().put(0, source, source.position(), bytes);
        gpu.copier().copy(target.address() + at, bounce.address(), bytes);
        source.position(source.position() + bytes);
      }
    } finally {
      IDLE_BOUNCES.add(bounce);
    }
  }

  private Slab takeBounce() throws IOException {
    Slab bounce = IDLE_BOUNCES.poll();
    if (bounce == null) {
      bounce = Device.host().allocate(BOUNCE_BYTES);
      bounce.pinFor(this);
    }
    return bounce;
  }

  /** Moves as many bytes as a direct buffer has left, and consumes them. */
  private void copy(long to, long from, ByteBuffer hostSide) throws IOException {
    try {
      gpu.copier().copy(to, from, hostSide.remaining());
      hostSide.position(hostSide.limit());
    } finally {
      // The collector must not free it while only its address is in use.
      Reference.reachabilityFence(hostSide);
    }
  }
}
