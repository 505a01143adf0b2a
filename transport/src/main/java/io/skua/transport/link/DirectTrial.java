package io.skua.transport.link;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.DevicePattern;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Care;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Tries a direct link on the owner's {@link DevicePattern}. All links share one scratch slab, since
 * UCX keeps every slab that it has seen. Any thread that can wait may call it.
 */
public final class DirectTrial implements AutoCloseable {
  private final Device device;
  private @Nullable Slab scratch;

  /** The memory is allocated on first use. */
  public DirectTrial(Device device) {
    this.device = device;
  }

  Device device() {
    return device;
  }

  synchronized void run(DirectLink link) throws IOException {
    Slab slab = scratch();
    for (int bytes : DevicePattern.SIZES) {
      try {
        transfer(link, new Region(slab, 0, bytes));
      } catch (IOException e) {
        if (e instanceof DirectLink.TargetLostException) {
          close();
        }
        throw new IOException(
            "a test transfer of " + bytes + " bytes failed: " + e.getMessage(), e);
      }
    }
  }

  private Slab scratch() throws IOException {
    if (scratch == null) {
      try {
        scratch = device.allocate(DevicePattern.MAX_BYTES);
      } catch (IOException e) {
        throw new IOException("there is no room for a test transfer: " + e.getMessage(), e);
      }
    }
    return scratch;
  }

  private static void transfer(DirectLink link, Region target) throws IOException {
    int bytes = target.length();
    ByteBuffer arrived = ByteBuffer.allocate(bytes);
    target.slab().write(0, arrived);
    BlockList pattern = new BlockList(DevicePattern.GROUP).add(bytes, 0, 1, bytes);
    Failures.await(link.transfer(new Ask(pattern, 0, bytes, Care.DIRECT), target));
    target.slab().read(0, arrived.clear());
    if (!arrived.flip().equals(DevicePattern.expected(bytes))) {
      throw new IOException("wrong bytes arrived");
    }
  }

  @Override
  public synchronized void close() {
    if (scratch != null) {
      scratch.release();
      scratch = null;
    }
  }
}
