package io.skua.transport.link;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.DevicePattern;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Scratch;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Care;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Tries a direct link on the owner's {@link DevicePattern}. All links share one scratch slab, since
 * UCX keeps every slab that it has seen. Any thread that can wait may call it.
 */
public final class DirectTrial implements AutoCloseable {
  private final Device device;
  private Scratch scratch;

  /** The memory is allocated on first use. */
  public DirectTrial(Device device) {
    this.device = device;
    scratch = new Scratch(device, DevicePattern.MAX_BYTES);
  }

  Device device() {
    return device;
  }

  synchronized void run(DirectLink link) throws IOException {
    Slab slab = scratch.retain();
    try {
      device.prepare();
      for (List<Integer> sizes : DevicePattern.TRANSFERS) {
        tryOne(link, sizes, new Region(slab, 0, sizes.stream().mapToInt(size -> size).sum()));
      }
    } finally {
      slab.release();
    }
  }

  private void tryOne(DirectLink link, List<Integer> sizes, Region target) throws IOException {
    try {
      transfer(link, sizes, target);
    } catch (IOException e) {
      if (e instanceof DirectLink.TargetLostException) {
        scratch.close();
        scratch = new Scratch(device, DevicePattern.MAX_BYTES);
      }
      throw new IOException(
          "a test transfer of " + target.length() + " bytes failed: " + e.getMessage(), e);
    }
  }

  private static void transfer(DirectLink link, List<Integer> sizes, Region target)
      throws IOException {
    int bytes = target.length();
    ByteBuffer arrived = ByteBuffer.allocate(bytes);
    target.slab().write(0, arrived);
    BlockList pattern = new BlockList(DevicePattern.GROUP);
    ByteBuffer expected = ByteBuffer.allocate(bytes);
    for (int size : sizes) {
      pattern.add(size, 0, 1, size);
      expected.put(DevicePattern.expected(size));
    }
    Failures.await(link.transfer(new Ask(pattern, 0, bytes, Care.DIRECT), target));
    target.slab().read(0, arrived.clear());
    if (!arrived.flip().equals(expected.flip())) {
      throw new IOException("wrong bytes arrived");
    }
  }

  @Override
  public synchronized void close() {
    scratch.close();
  }
}
