package io.skua.transport.memory;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/**
 * The only user of {@code Unsafe}. {@link ByteBuffer#allocateDirect} would touch every page, count
 * against the limit that the engine's own Netty depends on, and free only when collected.
 */
final class NativeMemory {
  // By reflection, since javac warns of any mention of the class.
  private static final Object UNSAFE = unsafe();
  private static final Method ALLOCATE = find("allocateMemory", long.class);
  private static final Method FREE = find("freeMemory", long.class);
  private static final Method GET_LONG = find("getLong", Object.class, long.class);
  private static final Method PUT_LONG = find("putLong", Object.class, long.class, long.class);
  private static final Method PUT_INT = find("putInt", Object.class, long.class, int.class);
  private static final long ADDRESS = offsetOf("address");
  private static final long CAPACITY = offsetOf("capacity");

  private NativeMemory() {}

  static long allocate(long bytes) {
    return (Long) call(ALLOCATE, bytes);
  }

  static void free(long address) {
    call(FREE, address);
  }

  /** Returns a bounds-checked view, which does not own the memory. */
  static ByteBuffer view(long address, int bytes) {
    ByteBuffer view = ByteBuffer.allocateDirect(0).duplicate();
    call(PUT_LONG, view, ADDRESS, address);
    call(PUT_INT, view, CAPACITY, bytes);
    return view.clear();
  }

  /** Where a direct buffer's first byte is. */
  static long address(ByteBuffer direct) {
    return (Long) call(GET_LONG, direct, ADDRESS);
  }

  private static Object call(Method method, Object... arguments) {
    try {
      return method.invoke(UNSAFE, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Native memory is not available: " + e.getCause(), e);
    }
  }

  private static long offsetOf(String field) {
    try {
      return (Long)
          call(find("objectFieldOffset", Field.class), Buffer.class.getDeclaredField(field));
    } catch (NoSuchFieldException e) {
      throw new LinkageError("This JDK's Buffer has no field " + field, e);
    }
  }

  private static Method find(String method, Class<?>... types) {
    try {
      return UNSAFE.getClass().getMethod(method, types);
    } catch (NoSuchMethodException e) {
      throw new LinkageError("This JDK has no Unsafe." + method, e);
    }
  }

  private static Object unsafe() {
    try {
      Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      return instance.get(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JDK has no Unsafe", e);
    }
  }
}
