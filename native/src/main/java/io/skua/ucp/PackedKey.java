package io.skua.ucp;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A key as it travels: the set of its memory domains as 64 bits, a byte for the type of memory, and
 * then for each domain a byte of length and that domain's own key. Newer releases may append more.
 */
public final class PackedKey {
  private PackedKey() {}

  /** Whether the memory is registered with that domain. */
  public static boolean covers(byte[] key, int domain) {
    return (wrap(key).getLong() >> domain & 1) == 1;
  }

  /** The key as it would be had the memory not been registered with a set of domains. */
  public static byte[] without(byte[] key, long domains) {
    ByteBuffer in = wrap(key);
    long all = in.getLong();
    byte[] kept = new byte[key.length];
    ByteBuffer out = wrap(kept).putLong(all & ~domains).put(in.get());
    for (long left = all; left != 0; left &= left - 1) {
      byte[] part = new byte[1 + Byte.toUnsignedInt(in.get(in.position()))];
      in.get(part);
      if ((Long.lowestOneBit(left) & domains) == 0) {
        out.put(part);
      }
    }
    return Arrays.copyOf(kept, out.put(in).position());
  }

  private static ByteBuffer wrap(byte[] key) {
    return ByteBuffer.wrap(key).order(ByteOrder.nativeOrder());
  }
}
