package io.skua.transport.memory;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/**
 * The only user of {@code Unsafe}. {@link ByteBuffer#allocateDirect} would touch every page, count
 * against the limit that the engine's own Netty depends on, and free only when collected.
 */
final class NativeMemory {
  private NativeMemory() {}

  static long allocate(long bytes) {
    return (Long) call("allocateMemory", new Class<?>[] {long.class}, bytes);
  }

  static void free(long address) {
    call("freeMemory", new Class<?>[] {long.class}, address);
  }

  /** Returns a bounds-checked view, which does not own the memory. */
  static ByteBuffer view(long address, int bytes) {
    ByteBuffer view = ByteBuffer.allocateDirect(0).duplicate();
    set(view, "address", "putLong", long.class, address);
    set(view, "capacity", "putInt", int.class, bytes);
    return view.clear();
  }

  /** Where a direct buffer's first byte is. */
  static long address(ByteBuffer direct) {
    return (Long)
        call("getLong", new Class<?>[] {Object.class, long.class}, direct, offsetOf("address"));
  }

  private static void set(Buffer target, String field, String put, Class<?> type, Object value) {
    call(put, new Class<?>[] {Object.class, long.class, type}, target, offsetOf(field), value);
  }

  private static Object offsetOf(String field) {
    try {
      return call(
          "objectFieldOffset", new Class<?>[] {Field.class}, Buffer.class.getDeclaredField(field));
    } catch (NoSuchFieldException e) {
      throw new LinkageError("This JDK's Buffer has no field " + field, e);
    }
  }

  /**
   * By reflection, since javac warns of any mention of the class. It runs once for each slab, or
   * copy to a GPU.
   */
  private static Object call(String method, Class<?>[] types, Object... arguments) {
    try {
      Class<?> unsafe = Class.forName("sun.misc.Unsafe");
      Field instance = unsafe.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      return unsafe.getMethod(method, types).invoke(instance.get(null), arguments);
    } catch (InvocationTargetException e) {
      throw new IllegalStateException("Native memory is not available: " + e.getCause(), e);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JDK has no Unsafe." + method, e);
    }
  }
}
