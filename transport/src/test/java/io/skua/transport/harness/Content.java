package io.skua.transport.harness;

import io.skua.transport.block.BlockList;
import java.util.SplittableRandom;

/** Items whose ids give their shape and their bytes, so that two processes agree on both. */
public final class Content {
  /** Items that the owner copies into a staging buffer. */
  public static final long STAGED = 0;

  /** Items that lie in the owner's arena. */
  public static final long ARENA = 1;

  /** Items that lie in an arena of shared memory, where the owner's UCX has that. */
  public static final long SHARED = 2;

  /** Items that lie in a file. */
  public static final long FILE = 3;

  /** An item that no owner has. */
  public static final long MISSING = -7;

  private Content() {}

  /** The id of an item of equal parts. Items that differ only in salt have different bytes. */
  public static long item(int salt, int parts, int partBytes) {
    return (long) salt << 48 | (long) parts << 32 | partBytes;
  }

  /** One block of one part for each size. */
  public static BlockList blocks(long group, int... sizes) {
    BlockList blocks = new BlockList(group);
    for (int i = 0; i < sizes.length; i++) {
      blocks.add(item(i, 1, sizes[i]), 0, 1, sizes[i]);
    }
    return blocks;
  }

  static int parts(long item) {
    return (int) (item >> 32) & 0xffff;
  }

  static long offsetOf(long item, int part) {
    return (long) part * (int) item;
  }

  public static byte[] bytes(long item, long position, int length) {
    byte[] bytes = new byte[length];
    long seed = new SplittableRandom(item).nextLong();
    for (int i = 0; i < length; i++) {
      long mixed = (seed + position + i) * 0x9E3779B97F4A7C15L;
      bytes[i] = (byte) ((mixed ^ mixed >>> 29) >>> 24);
    }
    return bytes;
  }
}
