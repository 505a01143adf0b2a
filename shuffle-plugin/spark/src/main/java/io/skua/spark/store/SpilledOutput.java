package io.skua.spark.store;

import io.skua.transport.block.ByteSink;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A large map output that is still in its {@link Spills}, which saves writing it all again. */
final class SpilledOutput extends PrivateOutput {
  private static final Logger LOG = LoggerFactory.getLogger(SpilledOutput.class);

  private final SharedFile file;
  private final int runs;
  private final Runnable freed;

  // A piece is what one run has of one partition. They are numbered by partition, then by run.
  private final long[] positions;
  private final long[] fileOffsets;

  SpilledOutput(SharedFile file, List<long[]> startsByRun, Runnable freed) {
    this.file = file;
    this.freed = freed;
    runs = startsByRun.size();
    fileOffsets = new long[runs * (startsByRun.get(0).length - 1)];
    positions = new long[fileOffsets.length + 1];
    for (int piece = 0; piece < fileOffsets.length; piece++) {
      long[] starts = startsByRun.get(piece % runs);
      fileOffsets[piece] = starts[piece / runs];
      positions[piece + 1] = positions[piece] + starts[piece / runs + 1] - fileOffsets[piece];
    }
  }

  @Override
  public int parts() {
    return fileOffsets.length / runs;
  }

  @Override
  public long offsetOf(int part) {
    return positions[part * runs];
  }

  @Override
  public void read(int part, long position, int length, ByteSink sink) throws IOException {
    int found = Arrays.binarySearch(positions, position);
    long end = position + length;
    for (int piece = found >= 0 ? found : -found - 2; positions[piece] < end; piece++) {
      long from = Math.max(position, positions[piece]);
      int bytes = (int) (Math.min(end, positions[piece + 1]) - from);
      file.giveTo(sink, fileOffsets[piece] + from - positions[piece], bytes);
    }
  }

  long[] partitionLengths() {
    long[] lengths = new long[parts()];
    Arrays.setAll(lengths, part -> offsetOf(part + 1) - offsetOf(part));
    return lengths;
  }

  @Override
  long[] writeTo(DataFileWriter target) throws IOException {
    for (int piece = 0; piece < fileOffsets.length; piece++) {
      target.copy(file, fileOffsets[piece], positions[piece + 1] - positions[piece]);
    }
    return partitionLengths();
  }

  @Override
  void free() {
    file.close();
    freed.run();
    try {
      Files.deleteIfExists(file.name().toPath());
    } catch (IOException e) {
      LOG.warn("Skua could not delete a map output. Spark will, when the executor ends.", e);
    }
  }
}
