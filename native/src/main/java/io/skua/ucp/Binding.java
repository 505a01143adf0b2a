package io.skua.ucp;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;

/** Skua's own JNI library. It does not link to UCX, so it loads on a host that has none. */
public final class Binding {
  private static final String FILE = "libskuaucp.so";

  private static volatile boolean loaded;

  private Binding() {}

  /** What the kernel can be told about a range of memory, with Linux's number for each. */
  public enum Advice {
    /** Back it with huge pages, which makes its first use far cheaper. */
    HUGE_PAGES(14),
    /**
     * Take its pages out of this process. Shared memory keeps its contents, and private does not.
     */
    DROP_PAGES(4),
    /** Map its pages now, so that writing to them takes no faults. */
    MAP_FOR_WRITING(23),
    /** Move it into huge pages now, which works for shared memory too. */
    COLLAPSE(25);

    private final int code;

    Advice(int code) {
      this.code = code;
    }
  }

  /**
   * Gives a hint about a page-aligned range. It does nothing where the library does not load, or
   * the kernel is too old for it.
   */
  public static void advise(long address, long length, Advice advice) {
    try {
      load();
      Ucp.advise(address, length, advice.code);
    } catch (UcpException e) {
      // The same failure is reported when UCX starts.
    }
  }

  /**
   * Maps whole pages of shared memory a second time, at a multiple of the alignment. It is for
   * memory that came from UCX, so the library is loaded.
   */
  public static OptionalLong mapAgain(long address, long length, long alignment) {
    long alias = Ucp.mapAgain(address, length, alignment);
    return alias == 0 ? OptionalLong.empty() : OptionalLong.of(alias);
  }

  /** Undoes {@link #mapAgain}. */
  public static void unmap(long address, long length) {
    Ucp.unmap(address, length);
  }

  /**
   * Has the kernel end this process. {@link Runtime#halt} cannot while a library hangs in loading,
   * because it waits for the loader's lock.
   */
  public static void endProcessAfter(Duration delay) throws UcpException {
    load();
    Ucp.setAlarm((int) Math.min(Integer.MAX_VALUE, delay.toSeconds() + 1));
  }

  /** Unpacks the library into a private folder, which is gone again on return. */
  static synchronized void load() throws UcpException {
    if (loaded) {
      return;
    }
    try {
      Path folder = Payload.newFolder();
      Path file = folder.resolve(FILE);
      try {
        Payload.unpack(FILE, file);
        System.load(file.toString());
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new UcpException(
          "Skua's native library did not load ("
              + e.getMessage()
              + "). It needs Linux, and a java.io.tmpdir that is writable and not mounted noexec",
          e);
    }
    loaded = true;
  }
}
