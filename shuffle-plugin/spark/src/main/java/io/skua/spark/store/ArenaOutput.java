package io.skua.spark.store;

import io.skua.transport.block.ByteSink;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.IOException;

/** A map output in the arena. On the host, its frames are where its writer sealed them. */
final class ArenaOutput extends PrivateOutput {
  private final Region[] regions;
  private final FrameTable table;
  private final Runnable free;

  ArenaOutput(Region[] regions, FrameTable table, Runnable free) {
    this.regions = regions;
    this.table = table;
    this.free = free;
  }

  @Override
  public int parts() {
    return table.partitions();
  }

  @Override
  public long offsetOf(int part) {
    return table.offsetOf(part);
  }

  @Override
  public void read(int part, long position, int length, ByteSink sink) throws IOException {
    if (length == 0) {
      return;
    }
    long at = position;
    for (int frame = table.frameAt(part, position); at < position + length; frame++) {
      int skip = (int) (at - table.positions()[frame]);
      int piece = (int) Math.min(table.length(frame) - skip, position + length - at);
      sink.take(slabOf(frame), table.offsets()[frame] + skip, piece);
      at += piece;
    }
  }

  @Override
  public boolean liesInSlabs() {
    return true;
  }

  private Slab slabOf(int frame) {
    return regions[table.segments()[frame]].slab();
  }

  @Override
  long[] writeTo(DataFileWriter file) throws IOException {
    for (int frame = 0; frame < table.frames(); frame++) {
      file.write(slabOf(frame), table.offsets()[frame], table.length(frame));
    }
    return table.partitionLengths();
  }

  @Override
  void free() {
    free.run();
  }
}
