package io.skua.ucp;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One GPU, through its vendor's own library, so that its memory can be used where UCX cannot reach
 * it. Any thread may call it.
 */
public final class Gpu {
  private static final int NO_DEVICE = 100;
  private static final List<String> CUDA_LIBRARIES = List.of("libcuda.so.1");
  private static final List<String> HIP_LIBRARIES =
      List.of("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5");
  private static final Set<MemoryType> LOADED = EnumSet.noneOf(MemoryType.class);
  private static final Map<String, Gpu> OPEN = new HashMap<>();

  private final int type;
  private final long device;
  private final GpuCopier copier;

  private Gpu(MemoryType type, int ordinal) throws UcpException {
    this.type = type.code;
    int count = count(type);
    if (ordinal < 0 || ordinal >= count) {
      throw new UcpException(
          "no device: this process sees GPUs 0 to " + (count - 1) + ", and not " + ordinal);
    }
    device = check("opening the GPU", GpuCalls.gpuOpen(type.code, ordinal));
    copier = new GpuCopier(this, type.code, device);
  }

  /** Opens a device of type {@code CUDA} or {@code ROCM}, for as long as the process runs. */
  public static synchronized Gpu open(MemoryType type, int ordinal) throws UcpException {
    Gpu gpu = OPEN.get(type + ":" + ordinal);
    if (gpu == null) {
      gpu = new Gpu(type, ordinal);
      OPEN.put(type + ":" + ordinal, gpu);
    }
    return gpu;
  }

  /** Throws if there are none. */
  public static int count(MemoryType type) throws UcpException {
    load(type);
    int count = GpuCalls.gpuCount(type.code);
    // Without a device, HIP 5 answers with an error that says nothing of the kind.
    if (count <= 0) {
      throw new UcpException(
          "no device: the driver loaded, and finds no GPU that it can use"
              + (count == 0 || count == -NO_DEVICE
                  ? ""
                  : " (" + errorName(type.code, count) + ")"));
    }
    return count;
  }

  private static synchronized void load(MemoryType type) throws UcpException {
    Binding.load();
    List<String> errors = new ArrayList<>();
    for (String library : type == MemoryType.CUDA ? CUDA_LIBRARIES : HIP_LIBRARIES) {
      if (!LOADED.contains(type)) {
        byte[] name = Ucp.cString(library);
        String error =
            Ucp.text("dlopen", (out, size) -> GpuCalls.gpuLoad(type.code, name, out, size));
        errors.add(error);
        if (error.isEmpty()) {
          LOADED.add(type);
        }
      }
    }
    if (!LOADED.contains(type)) {
      throw new UcpException(
          "no driver ("
              + String.join("; ", errors)
              + "). Install "
              + (type == MemoryType.CUDA ? "NVIDIA's driver" : "ROCm's HIP runtime")
              + ", or add its folder to LD_LIBRARY_PATH");
    }
  }

  /** Makes this the calling thread's device from now on. The other methods leave that alone. */
  public void select() throws UcpException {
    check("selecting the GPU", GpuCalls.gpuSelect(type, device));
  }

  public long allocate(long bytes) throws UcpException {
    return check(
        "allocating " + bytes + " bytes on the GPU", GpuCalls.gpuAllocate(type, device, bytes));
  }

  public void free(long address) {
    GpuCalls.gpuFree(type, device, address);
  }

  /** Whether the range lies in one allocation. Of several, UCX would show a peer only the first. */
  public boolean holds(long address, long bytes) {
    return GpuCalls.gpuBytesFrom(type, device, address) >= bytes;
  }

  /** Locks host memory, so that copies to and from it need no further copy. */
  public void pin(long address, long bytes) throws UcpException {
    check("pinning host memory", GpuCalls.gpuPin(type, device, address, bytes));
  }

  public void unpin(long address) {
    GpuCalls.gpuUnpin(type, device, address);
  }

  public GpuCopier copier() {
    return copier;
  }

  long check(String what, long result) throws UcpException {
    if (result < 0) {
      throw new UcpException(what + " failed with " + errorName(type, (int) result));
    }
    return result;
  }

  private static String errorName(int type, int result) throws UcpException {
    return Ucp.text(
        "naming an error", (out, size) -> GpuCalls.gpuErrorName(type, -result, out, size));
  }
}
