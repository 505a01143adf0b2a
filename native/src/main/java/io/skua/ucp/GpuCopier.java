package io.skua.ucp;

import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Copies to, from and within one GPU. Each copy has a stream to itself, so it waits for no other,
 * and for none of the engine's. Any thread may call it.
 */
public final class GpuCopier {
  private static final int NOT_READY = 600;
  private static final String COPY = "a copy to or from the GPU";

  /** The runs of bytes that one copy moves, in no set order. One thread fills it. */
  public static final class Runs {
    /** For each run its target, its source and its length. */
    private long[] fields = new long[3];

    private int end;

    /** A run that continues the last one at both ends joins it. */
    public Runs add(long to, long from, long bytes) {
      long last = end == 0 ? 0 : fields[end - 1];
      if (end > 0 && fields[end - 3] + last == to && fields[end - 2] + last == from) {
        fields[end - 1] += bytes;
      } else if (bytes > 0) {
        fields = end < fields.length ? fields : Arrays.copyOf(fields, 2 * end);
        fields[end++] = to;
        fields[end++] = from;
        fields[end++] = bytes;
      }
      return this;
    }

    int count() {
      return end / 3;
    }
  }

  /** A copy under way. It is over once {@link #poll} returns true, or either method throws. */
  public final class Copy {
    private final long stream;

    private Copy() throws UcpException {
      Long idle = idleStreams.poll();
      stream = idle != null ? idle : gpu.check("making a stream", GpuCalls.gpuStream(type, device));
    }

    /** Whether the bytes are there. */
    public boolean poll() throws UcpException {
      int result = GpuCalls.gpuQuery(type, device, stream);
      if (result != -NOT_READY) {
        end(result);
      }
      return result != -NOT_READY;
    }

    /** Waits until the bytes are there, which ends it too. */
    public void await() throws UcpException {
      end(GpuCalls.gpuAwait(type, device, stream));
    }

    private Copy queued(int result) throws UcpException {
      if (result < 0) {
        end(result);
      }
      return this;
    }

    private void end(int result) throws UcpException {
      idleStreams.add(stream);
      gpu.check(COPY, result);
    }
  }

  private final Gpu gpu;
  private final int type;
  private final long device;
  private final Queue<Long> idleStreams = new ConcurrentLinkedQueue<>();

  /** The loaded kernel, or the error of loading it, or 0 before it is needed. */
  private long kernel;

  GpuCopier(Gpu gpu, int type, long device) {
    this.gpu = gpu;
    this.type = type;
    this.device = device;
  }

  /** Either address may be the host's. The bytes are there when it returns. */
  public void copy(long to, long from, long bytes) throws UcpException {
    start(new Runs().add(to, from, bytes)).await();
  }

  /** Starts a copy between places that the GPU can reach. */
  public Copy start(Runs runs) throws UcpException {
    long usable = runs.count() > 1 ? Math.max(0, kernel()) : 0;
    Copy copy = new Copy();
    return copy.queued(
        GpuCalls.gpuQueue(type, device, copy.stream, usable, runs.fields, runs.count()));
  }

  /** Starts a copy into host memory that is {@link Gpu#pin}ned. */
  public Copy startToHost(Runs runs) throws UcpException {
    Copy copy = new Copy();
    return copy.queued(
        GpuCalls.gpuQueueToHost(type, device, copy.stream, runs.fields, runs.count()));
  }

  /**
   * Loads the kernel by which CUDA's runs are copied together, which can take a while. If it
   * throws, each run is a copy of its own.
   */
  public void prepare() throws UcpException {
    gpu.check("loading Skua's kernel", kernel());
  }

  private synchronized long kernel() {
    if (kernel == 0 && type == MemoryType.CUDA.code) {
      kernel = GpuCalls.gpuLoadKernel(device);
    }
    return kernel;
  }
}
