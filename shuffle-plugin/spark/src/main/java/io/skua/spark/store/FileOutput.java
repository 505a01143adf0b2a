package io.skua.spark.store;

import io.skua.transport.block.ByteSink;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/** A map output in Spark's standard files: the data, and an index of big-endian long offsets. */
final class FileOutput extends MapOutput {
  private final SharedFile data;
  private final SharedFile index;
  private final int parts;
  private final @Nullable ByteBuffer offsets;
  private final Runnable freed;

  private FileOutput(
      File data, File index, long indexBytes, @Nullable ByteBuffer offsets, Runnable freed) {
    this.data = new SharedFile(data);
    this.index = new SharedFile(index);
    this.parts = (int) (indexBytes / Long.BYTES) - 1;
    this.offsets = offsets;
    this.freed = freed;
  }

  /** For many reads: the whole index is held in memory. */
  static FileOutput cached(File data, File index, Runnable freed) throws IOException {
    byte[] offsets = Files.readAllBytes(index.toPath());
    return new FileOutput(data, index, offsets.length, ByteBuffer.wrap(offsets), freed);
  }

  /** For one block: only the offsets that it needs are read. */
  static FileOutput uncached(File data, File index, long indexBytes) {
    return new FileOutput(data, index, indexBytes, null, () -> {});
  }

  @Override
  public int parts() {
    return parts;
  }

  @Override
  public long offsetOf(int part) throws IOException {
    if (offsets != null) {
      return offsets.getLong(part * Long.BYTES);
    }
    ByteBuffer offset = ByteBuffer.allocate(Long.BYTES);
    index.read((long) part * Long.BYTES, offset);
    return offset.getLong(0);
  }

  @Override
  public void read(int part, long position, int length, ByteSink sink) throws IOException {
    if (offsets == null) {
      // Its files are open beyond the store's limit, so they must not wait for a slow reader.
      data.read(position, sink.reserve(length));
    } else {
      data.giveTo(sink, position, length);
    }
  }

  @Override
  void free() {
    data.close();
    index.close();
    freed.run();
  }
}
