package io.skua.transport.memory;

import io.skua.ucp.Binding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One native allocation, and the unit of registration. UCX cannot revoke a key, and crashes the
 * owner on a get from unmapped memory, so a slab is freed only when its pool and UCX both let go.
 */
public final class Slab {
  public static final int HUGE_PAGE_BYTES = 2 << 20;

  private static final AtomicLong IDS = new AtomicLong();

  private final long id = IDS.incrementAndGet();
  private final AtomicInteger holders = new AtomicInteger(1);
  private final Device device;
  private final long address;
  private final long cpuAddress;
  private final int size;
  private final Runnable free;
  private final @Nullable ByteBuffer bytes;
  private volatile Runnable unpin = () -> {};

  Slab(Device device, long address, int size, Runnable free) {
    this(device, address, address, size, free);
  }

  private Slab(Device device, long address, long cpuAddress, int size, Runnable free) {
    this.device = device;
    this.address = address;
    this.cpuAddress = cpuAddress;
    this.size = size;
    this.free = free;
    bytes = device.kind() == MemoryKind.HOST ? NativeMemory.view(cpuAddress, size) : null;
  }

  /** Throws {@link IllegalStateException} if there is no memory. */
  static Slab onHost(int size) {
    long allocation = NativeMemory.allocate((long) size + HUGE_PAGE_BYTES);
    long address = (allocation + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
    Binding.advise(address, size, Binding.Advice.HUGE_PAGES);
    return new Slab(Device.host(), address, size, () -> NativeMemory.free(allocation));
  }

  /**
   * Makes a slab of shared memory that UCX has mapped, and that its last holder gives up by {@code
   * free}. The CPU uses a second mapping, since huge pages need an aligned one and UCX's is not.
   */
  public static Slab shared(long address, int size, Runnable free) {
    OptionalLong aligned =
        size % HUGE_PAGE_BYTES == 0
            ? Binding.mapAgain(address, size, HUGE_PAGE_BYTES)
            : OptionalLong.empty();
    Runnable both =
        () -> {
          aligned.ifPresent(alias -> Binding.unmap(alias, size));
          free.run();
        };
    return new Slab(Device.host(), address, aligned.orElse(address), size, both);
  }

  /** Tells the kernel about a host slab, as the CPU has it mapped. */
  public void advise(Binding.Advice advice) {
    Binding.advise(cpuAddress, size, advice);
  }

  /** Never reused within a process, so peers may cache a key under it. */
  public long id() {
    return id;
  }

  public Device device() {
    return device;
  }

  public MemoryKind kind() {
    return device.kind();
  }

  public long address() {
    return address;
  }

  public int size() {
    return size;
  }

  /** The whole of a host slab. Threads share this buffer, so use only its absolute methods. */
  public ByteBuffer bytes() {
    if (bytes == null) {
      throw new IllegalStateException("The CPU cannot touch " + kind() + " memory");
    }
    return bytes;
  }

  /** Fills the target, whatever memory this is. */
  public void read(int offset, ByteBuffer target) throws IOException {
    Objects.checkFromIndexSize(offset, target.remaining(), size);
    if (target.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    device.read(this, offset, target);
  }

  /** Drains the source into it, whatever memory this is. */
  public void write(int offset, ByteBuffer source) throws IOException {
    Objects.checkFromIndexSize(offset, source.remaining(), size);
    device.write(source, this, offset);
  }

  /** Once, for a host slab that copies to or from the device will pass through. */
  void pinFor(Device other) {
    unpin = other.pin(this);
  }

  /** Adds a holder. The caller must have a region of this slab on loan. */
  public void retain() {
    holders.incrementAndGet();
  }

  /** Adds a holder, unless the last one has let go. */
  public boolean tryRetain() {
    return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  public void release() {
    if (holders.decrementAndGet() == 0) {
      unpin.run();
      free.run();
    }
  }
}
