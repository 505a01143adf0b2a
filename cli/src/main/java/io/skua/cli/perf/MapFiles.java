package io.skua.cli.perf;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.FileBytes;
import io.skua.transport.block.Item;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The working set as the files of a Spark shuffle, which both Skua and Spark's own code can serve.
 * A block's item is where in the working set it starts.
 */
final class MapFiles implements BlockSource {
  /** No size of message, so that one server has both. */
  static final long GROUP = 1L << 40;

  static final int BLOCK_BYTES = 256 << 10;

  private static final int MAP_BYTES = Messages.MAX_BYTES;
  private static final int PARTITIONS = MAP_BYTES / BLOCK_BYTES;

  private final List<FileChannel> files = new ArrayList<>();

  /**
   * Writes the files, and keeps them open for as long as the process lasts, as an executor does.
   */
  MapFiles(Path folder) throws IOException {
    ByteBuffer index = ByteBuffer.allocate((PARTITIONS + 1) * Long.BYTES);
    for (int partition = 0; partition <= PARTITIONS; partition++) {
      index.putLong((long) partition * BLOCK_BYTES);
    }
    for (long start = 0; start < Messages.WORKING_SET_BYTES; start += MAP_BYTES) {
      Path data = fileOf(folder, start, "data");
      Files.createDirectories(data.getParent());
      Files.write(fileOf(folder, start, "index"), index.array());
      byte[] bytes = new byte[MAP_BYTES];
      Messages.expected(start, MAP_BYTES).get(bytes);
      files.add(FileChannel.open(Files.write(data, bytes)));
      // So that the kernel does not write it out in the middle of a measurement.
      files.get(files.size() - 1).force(false);
    }
  }

  /** Where Spark has it, with one subfolder for each local folder. */
  static Path fileOf(Path folder, long start, String kind) {
    return folder.resolve("00/shuffle_0_%d_0.%s".formatted(start / MAP_BYTES, kind));
  }

  static int partitionOf(long start) {
    return (int) (start % MAP_BYTES / BLOCK_BYTES);
  }

  /** What each reducer in turn reads: its partition of every map. */
  static List<BlockList> byReducer() {
    List<BlockList> reducers = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      BlockList blocks = new BlockList(GROUP);
      for (long map = 0; map < Messages.WORKING_SET_BYTES; map += MAP_BYTES) {
        blocks.add(map + (long) partition * BLOCK_BYTES, 0, 1, BLOCK_BYTES);
      }
      reducers.add(blocks);
    }
    return reducers;
  }

  static String sparkNameOf(long start) {
    return "shuffle_0_%d_%d".formatted(start / MAP_BYTES, partitionOf(start));
  }

  @Override
  public Item open(long group, long start) {
    return new Block(files.get((int) (start / MAP_BYTES)), start % MAP_BYTES);
  }

  private record Block(FileChannel file, long start) implements Item, FileBytes {
    @Override
    public int parts() {
      return 1;
    }

    @Override
    public long offsetOf(int part) {
      return start + (long) part * BLOCK_BYTES;
    }

    @Override
    public void read(int part, long position, int length, ByteSink sink) throws IOException {
      sink.take(this, position, length);
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      for (long origin = position - target.position(); target.hasRemaining(); ) {
        if (file.read(target, origin + target.position()) < 0) {
          throw new EOFException("a file of the working set was cut short");
        }
      }
    }

    @Override
    public long send(long position, long length, WritableByteChannel socket) throws IOException {
      return file.transferTo(position, length, socket);
    }

    @Override
    public void release() {}
  }
}
