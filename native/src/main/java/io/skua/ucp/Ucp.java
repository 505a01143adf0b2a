package io.skua.ucp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.annotation.Namespace;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;

/** The functions of {@code skua_ucp.h}, from which JavaCPP generates the JNI code. */
@Platform(include = "skua_ucp.h", library = "skuaucp")
@Namespace("skua")
@NoException
final class Ucp {
  static final int IN_PROGRESS = 1;
  static final int BUSY = -15;

  private static final int MAX_OUTPUT_BYTES = 64 << 10;

  private Ucp() {}

  /** Returns {@code result} unless it is an error status. */
  static long check(String call, long result) throws UcpException {
    if (result < 0) {
      byte[] out = new byte[256];
      int length = statusText((int) result, out, out.length);
      throw new UcpException(call + ": " + new String(out, 0, length, UTF_8));
    }
    return result;
  }

  /** Calls a function that fills a buffer and returns the length. */
  static byte[] output(String call, ToIntBiFunction<byte[], Integer> function) throws UcpException {
    byte[] out = new byte[MAX_OUTPUT_BYTES];
    return Arrays.copyOf(out, (int) check(call, function.applyAsInt(out, out.length)));
  }

  static String text(String call, ToIntBiFunction<byte[], Integer> function) throws UcpException {
    return new String(output(call, function), UTF_8);
  }

  static byte[] cString(String text) {
    return (text + '\0').getBytes(UTF_8);
  }

  static native int getEnvironment(byte[] name, byte[] out, int capacity);

  static native int changeEnvironment(byte[] strings, int length);

  static native int advise(long address, long length, int advice);

  static native long mapAgain(long address, long length, long alignment);

  static native void unmap(long address, long length);

  static native void setAlarm(int seconds);

  static native boolean isLoaded(byte[] name);

  static native int openLibrary(byte[] name, byte[] error, int capacity);

  static native int version(byte[] out, int capacity);

  static native int settings(byte[] out, int capacity);

  static native int statusText(int status, byte[] out, int capacity);

  static native long contextCreate(byte[] transports, byte[] devices, int keepalive, int endpoints);

  static native void contextDestroy(long context);

  static native long contextMemoryTypes(long context);

  static native int contextInfo(long context, byte[] out, int capacity);

  static native long memoryMap(long context, long address, long length, int type);

  static native long memoryAllocate(long context, long length);

  static native long memoryAddress(long memory);

  static native int memoryUnmap(long context, long memory);

  static native int keyPack(long context, long memory, byte[] out, int capacity);

  static native long workerCreate(long context);

  static native void workerDestroy(long worker);

  static native int workerAddress(long worker, byte[] out, int capacity);

  static native int workerProgress(long worker);

  static native int workerWait(long worker, int timeoutMillis);

  static native int workerSignal(long worker);

  static native long endpointCreate(long worker, byte[] address);

  static native int endpointStatus(long endpoint);

  static native int endpointInfo(long endpoint, byte[] out, int capacity);

  static native long endpointAbort(long endpoint);

  static native void endpointFree(long endpoint);

  static native long keyUnpack(long endpoint, byte[] packed);

  static native long keyMap(long key, long remote);

  static native void keyDestroy(long key);

  static native long get(
      long endpoint, long memory, long local, long length, long remote, long key);

  static native long put(
      long endpoint, long memory, long local, long length, long remote, long key);

  static native long flush(long endpoint);

  static native int requestStatus(long request);

  static native void requestFree(long request);
}
