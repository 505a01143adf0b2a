package io.skua.transport.block;

import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Scratch;
import io.skua.transport.memory.Slab;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;

/**
 * Known bytes in every owner's own kind of memory, so that a direct link can be tried before it is
 * trusted. The item is how many of them to send. Any thread may call it.
 */
public final class DevicePattern implements BlockSource, AutoCloseable {
  public static final long GROUP = -2;
  public static final int MAX_BYTES = 1 << 20;

  /**
   * The blocks of each test transfer. UCX changes its method with the size, and IPC can fail from
   * 16 KiB up while less passes. Several blocks are copied in another way than one is.
   */
  public static final List<List<Integer>> TRANSFERS =
      List.of(
          List.of(8),
          List.of(4 << 10),
          List.of(16 << 10),
          List.of(128 << 10),
          List.of(MAX_BYTES),
          List.of(3, 1021, 70_001));

  private final Scratch scratch;
  private boolean written;

  /** The memory is allocated on first use. */
  public DevicePattern(Device device) {
    scratch = new Scratch(device, MAX_BYTES);
  }

  /** The first bytes of the pattern, which are the same on every JDK. */
  public static ByteBuffer expected(int length) {
    byte[] bytes = new byte[length];
    new Random(GROUP).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  @Override
  public synchronized Item open(long group, long bytes) throws IOException {
    if (bytes < 0 || bytes > MAX_BYTES) {
      throw new FileNotFoundException("there is no test pattern of " + bytes + " bytes");
    }
    Slab slab = scratch.retain();
    try {
      if (!written) {
        slab.write(0, expected(MAX_BYTES));
        written = true;
      }
    } catch (IOException e) {
      slab.release();
      throw e;
    }
    return new RegionItem(new Region(slab, 0, (int) bytes), slab::release);
  }

  @Override
  public void close() {
    scratch.close();
  }
}
