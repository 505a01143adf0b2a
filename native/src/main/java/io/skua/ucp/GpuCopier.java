package io.skua.ucp;

import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongToIntFunction;

/**
 * Copies to, from and within one GPU. Each copy has a stream to itself, so it waits for no other,
 * and for none of the engine's. The bytes are there when a method returns. Any thread may call it.
 */
public final class GpuCopier {
  /** The runs of bytes that one copy moves, in no set order. One thread fills it. */
  public static final class Runs {
    /** For each run its target, its source and its length. */
    private long[] fields = new long[3];

    private int end;

    /** Each end of a run must lie in one allocation. */
    public Runs add(long to, long from, long bytes) {
      fields = end < fields.length ? fields : Arrays.copyOf(fields, 2 * end);
      fields[end++] = to;
      fields[end++] = from;
      fields[end++] = bytes;
      return this;
    }

    /** Makes the last run longer. */
    public void extend(long bytes) {
      fields[end - 1] += bytes;
    }

    int count() {
      return end / 3;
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

  /** Either address may be the host's. */
  public void copy(long to, long from, long bytes) throws UcpException {
    copy(new Runs().add(to, from, bytes));
  }

  /** Copies between places that the GPU can reach. */
  public void copy(Runs runs) throws UcpException {
    long usable = runs.count() > 1 ? Math.max(0, kernel()) : 0;
    onAStream(stream -> GpuCalls.gpuCopy(type, device, stream, usable, runs.fields, runs.count()));
  }

  /** Copies into host memory that is {@link Gpu#pin}ned. */
  public void copyToHost(Runs runs) throws UcpException {
    onAStream(stream -> GpuCalls.gpuCopyToHost(type, device, stream, runs.fields, runs.count()));
  }

  private void onAStream(LongToIntFunction copy) throws UcpException {
    Long idle = idleStreams.poll();
    long stream =
        idle != null ? idle : gpu.check("making a stream", GpuCalls.gpuStream(type, device));
    int result = copy.applyAsInt(stream);
    idleStreams.add(stream);
    gpu.check("a copy to or from the GPU", result);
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
