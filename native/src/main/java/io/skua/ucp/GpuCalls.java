package io.skua.ucp;

import org.bytedeco.javacpp.annotation.Namespace;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;

/**
 * The functions of {@code skua_gpu.h} and {@code skua_copies.h}, from which JavaCPP generates the
 * JNI code.
 */
@Platform(include = "skua_copies.h", library = "skuaucp")
@Namespace("skua")
@NoException
final class GpuCalls {
  private GpuCalls() {}

  static native int gpuLoad(int type, byte[] name, byte[] error, int capacity);

  static native int gpuErrorName(int type, int error, byte[] out, int capacity);

  static native int gpuCount(int type);

  static native long gpuOpen(int type, int ordinal);

  static native int gpuSelect(int type, long device);

  static native long gpuAllocate(int type, long device, long bytes);

  static native int gpuFree(int type, long device, long address);

  static native long gpuBytesFrom(int type, long device, long address);

  static native int gpuPin(int type, long device, long address, long bytes);

  static native int gpuUnpin(int type, long device, long address);

  static native long gpuStream(int type, long device);

  static native long gpuLoadKernel(long device);

  static native int gpuCopy(
      int type, long device, long stream, long kernel, long[] runs, int count);

  static native int gpuCopyToHost(int type, long device, long stream, long[] runs, int count);
}
