package io.skua.hadoop.wire;

import io.skua.transport.block.BlockList;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;

/**
 * How a segment, which is one map's output for one reducer, travels as a block.
 *
 * <p>The group is the reducer's number, and the item is the map's number above its attempt's. The
 * job is the one whose token the connection proved, so no text of a reducer's reaches a file name.
 * The block has one part: the segment's uncompressed length as a big-endian long, and then the
 * segment as it is stored.
 */
public final class Segments {
  /** What every NodeManager's server is called. The job's token tells it from a stranger. */
  public static final String SERVER = "mapreduce_shuffle";

  public static final int HEADER_BYTES = Long.BYTES;

  private Segments() {}

  public static long item(TaskAttemptID map) {
    return (long) map.getTaskID().getId() << Integer.SIZE | Integer.toUnsignedLong(map.getId());
  }

  public static TaskAttemptID map(JobID job, long item) {
    return new TaskAttemptID(
        new TaskID(job, TaskType.MAP, (int) (item >> Integer.SIZE)), (int) item);
  }

  /** Their sizes are unknown until the owner has answered. */
  public static BlockList blocks(int reducer, Iterable<TaskAttemptID> maps) {
    BlockList blocks = new BlockList(reducer);
    maps.forEach(map -> blocks.add(item(map), 0, 1, 0));
    return blocks;
  }
}
