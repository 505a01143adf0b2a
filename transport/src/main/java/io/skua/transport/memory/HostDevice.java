package io.skua.transport.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** Ordinary memory. */
enum HostDevice implements Device {
  INSTANCE;

  @Override
  public MemoryKind kind() {
    return MemoryKind.HOST;
  }

  @Override
  public Slab allocate(int bytes) throws IOException {
    try {
      return Slab.onHost(bytes);
    } catch (IllegalStateException e) {
      throw new IOException(e.getMessage() + ". Ask for less, or raise \"ulimit -v\"", e);
    }
  }

  @Override
  public Slab adopt(long address, int bytes) {
    return new Slab(this, address, bytes, () -> {});
  }

  @Override
  public void select() {}

  @Override
  public Runnable pin(Slab host) {
    return () -> {};
  }

  @Override
  public void read(Slab source, int offset, ByteBuffer target) {
    target.put(target.position(), source.bytes(), offset, target.remaining());
    target.position(target.limit());
  }

  @Override
  public void gather(List<Region> sources, Region target) {
    ByteBuffer all = target.view();
    sources.forEach(source -> all.put(source.view()));
  }

  @Override
  public void write(ByteBuffer source, Slab target, int offset) {
    target.bytes().put(offset, source, source.position(), source.remaining());
    source.position(source.limit());
  }
}
