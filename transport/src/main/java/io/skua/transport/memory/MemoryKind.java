package io.skua.transport.memory;

import io.skua.ucp.MemoryType;
import java.util.Locale;

/** Where bytes live. Users type and read the names in lower case. */
public enum MemoryKind {
  HOST(MemoryType.HOST),
  CUDA(MemoryType.CUDA),
  ROCM(MemoryType.ROCM);

  private final MemoryType forUcx;

  MemoryKind(MemoryType forUcx) {
    this.forUcx = forUcx;
  }

  /** Ignores case and spaces. Throws {@link IllegalArgumentException} for any other text. */
  public static MemoryKind named(String name) {
    try {
      return valueOf(name.strip().toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "There is no memory type \"" + name + "\": it must be host, cuda or rocm", e);
    }
  }

  public MemoryType forUcx() {
    return forUcx;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
