package io.skua.transport.memory;

import io.skua.ucp.Gpu;
import io.skua.ucp.GpuCopier;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A GPU's memory, which only the vendor's copies may touch. */
public record GpuDevice(MemoryKind kind, Gpu gpu) implements Device {
  private static final Logger LOG = LoggerFactory.getLogger(GpuDevice.class);

  /** The heap has no fixed address to copy to. */
  private static final ThreadLocal<ByteBuffer> BOUNCE =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(256 << 10));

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
    for (int at = offset; target.hasRemaining(); ) {
      ByteBuffer direct = target.isDirect() ? target.slice() : bounce(target.remaining());
      int bytes = direct.remaining();
      copy(NativeMemory.address(direct), source.address() + at, direct);
      if (target.isDirect()) {
        target.position(target.limit());
      } else {
        target.put(direct);
      }
      at += bytes;
    }
  }

  @Override
  public void gather(List<Region> sources, Region target) throws IOException {
    start(sources, target).await();
  }

  /** Starts what {@link #gather} does. The caller keeps all the regions until it has ended. */
  public GpuCopier.Copy start(List<Region> sources, Region target) throws IOException {
    boolean toHost = target.slab().kind() == MemoryKind.HOST;
    // A shared slab has two mappings, and the pinned one is the CPU's.
    long to = toHost ? NativeMemory.address(target.view()) : target.address();
    int filled = 0;
    GpuCopier.Runs runs = new GpuCopier.Runs();
    for (Region source : sources) {
      Objects.checkFromIndexSize(filled, source.length(), target.length());
      runs.add(to + filled, source.address(), source.length());
      filled += source.length();
    }
    return toHost ? gpu.copier().startToHost(runs) : gpu.copier().start(runs);
  }

  @Override
  public void write(ByteBuffer source, Slab target, int offset) throws IOException {
    for (int at = offset; source.hasRemaining(); ) {
      ByteBuffer direct = source.isDirect() ? source.slice() : bounce(source.remaining());
      int bytes = direct.remaining();
      if (!source.isDirect()) {
        direct.put(0, source, source.position(), bytes);
      }
      copy(target.address() + at, NativeMemory.address(direct), direct);
      source.position(source.position() + bytes);
      at += bytes;
    }
  }

  private static ByteBuffer bounce(int wanted) {
    ByteBuffer bounce = BOUNCE.get().clear();
    return bounce.limit(Math.min(wanted, bounce.capacity()));
  }

  private void copy(long to, long from, ByteBuffer hostSide) throws IOException {
    try {
      gpu.copier().copy(to, from, hostSide.remaining());
    } finally {
      // The collector must not free it while only its address is in use.
      Reference.reachabilityFence(hostSide);
    }
  }
}
