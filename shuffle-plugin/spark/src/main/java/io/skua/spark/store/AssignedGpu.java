package io.skua.spark.store;

import io.skua.transport.memory.Arena;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An arena's slabs, from the GPU that Spark has assigned. Only a task is told which that is, so it
 * is opened by the first that wants memory. Its arena guards it.
 */
public final class AssignedGpu implements Arena.Slabs {
  private static final Logger LOG = LoggerFactory.getLogger(AssignedGpu.class);

  private final MemoryKind kind;
  private final Consumer<Device> opened;
  private @Nullable Device device;

  public AssignedGpu(MemoryKind kind, Consumer<Device> opened) {
    this.kind = kind;
    this.opened = opened;
  }

  @Override
  public Slab allocate(int bytes) throws IOException {
    if (device == null) {
      ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
      String[] addresses = gpus == null ? new String[0] : gpus.addresses();
      boolean assigned = addresses.length > 0;
      int ordinal = assigned ? ordinal(addresses[0]) : 0;
      device = Device.open(kind, ordinal);
      opened.accept(device);
      LOG.info(
          "Skua's arena is on {} device {}, {}.",
          kind,
          ordinal,
          assigned ? "which Spark assigned" : "since spark.task.resource.gpu.amount assigns none");
    }
    return device.allocate(bytes);
  }

  private static int ordinal(String address) throws IOException {
    try {
      return Integer.parseInt(address);
    } catch (NumberFormatException e) {
      throw new IOException(
          "Spark calls the GPU \"" + address + "\". Have its discovery script give ordinals", e);
    }
  }
}
