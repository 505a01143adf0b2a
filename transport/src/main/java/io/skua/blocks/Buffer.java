package io.skua.blocks;

import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Memory that an {@link Exchange} can send from and fetch into. It lasts until the exchange closes,
 * because a peer's key to it cannot be revoked: make a few large ones, and reuse them.
 */
public final class Buffer {
  private final Exchange exchange;
  private final Slab slab;
  private volatile boolean lost;

  Buffer(Exchange exchange, Slab slab) {
    this.exchange = exchange;
    this.slab = slab;
  }

  /** The pointer to hand to kernels. The CPU may follow it only if the memory is the host's. */
  public long address() {
    return slab.address();
  }

  public int length() {
    return slab.size();
  }

  /** Copies the source's remaining bytes in. They are there when this returns. */
  public void write(int offset, ByteBuffer source) throws IOException {
    exchange.whileOpen(
        () -> {
          region(exchange, offset, source.remaining()).slab().write(offset, source);
          return source;
        });
  }

  /** Copies bytes out until the target is full. */
  public void read(int offset, ByteBuffer target) throws IOException {
    exchange.whileOpen(
        () -> {
          region(exchange, offset, target.remaining()).slab().read(offset, target);
          return target;
        });
  }

  /**
   * Whether a failed fetch may yet write to this buffer, so that it must not be used again. That
   * takes a peer that stops in mid-transfer, and stays stopped.
   */
  public boolean isLost() {
    return lost;
  }

  void lose() {
    lost = true;
  }

  Region region(Exchange user, int offset, long length) {
    if (user != exchange) {
      throw new IllegalArgumentException("The buffer belongs to another exchange");
    }
    if (lost) {
      throw new IllegalStateException("A failed fetch may yet write to this buffer. Use another");
    }
    Objects.checkFromIndexSize(offset, length, slab.size());
    return new Region(slab, offset, (int) length);
  }

  void release() {
    slab.release();
  }
}
