package io.skua.transport.block;

import io.skua.transport.memory.Region;
import java.io.IOException;

/** An item of one part, which lies in one piece. */
public record RegionItem(Region region, Runnable released) implements Item {
  @Override
  public int parts() {
    return 1;
  }

  @Override
  public long offsetOf(int part) {
    return (long) part * region.length();
  }

  @Override
  public void read(int part, long position, int length, ByteSink sink) throws IOException {
    sink.take(region.slab(), region.offset() + (int) position, length);
  }

  @Override
  public boolean liesInSlabs() {
    return true;
  }

  @Override
  public void release() {
    released.run();
  }
}
