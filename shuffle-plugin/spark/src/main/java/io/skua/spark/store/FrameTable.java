package io.skua.spark.store;

import java.util.Arrays;

/**
 * Where the frames of a map output lie, in the order of the output: by partition, then by sequence.
 *
 * @param firstFrames the first frame of each partition, and then the number of frames
 * @param positions where each frame starts in the output, and then the output's length
 * @param segments the piece of memory that holds each frame
 * @param offsets where in that piece's buffer the frame starts
 */
public record FrameTable(int[] firstFrames, long[] positions, int[] segments, int[] offsets) {
  public int partitions() {
    return firstFrames.length - 1;
  }

  public int frames() {
    return segments.length;
  }

  public long offsetOf(int partition) {
    return positions[firstFrames[partition]];
  }

  public int length(int frame) {
    return (int) (positions[frame + 1] - positions[frame]);
  }

  public long[] partitionLengths() {
    long[] lengths = new long[partitions()];
    for (int partition = 0; partition < lengths.length; partition++) {
      lengths[partition] = offsetOf(partition + 1) - offsetOf(partition);
    }
    return lengths;
  }

  /** The frame that holds a position, which is in the given partition or a later one. */
  public int frameAt(int partition, long position) {
    int first = firstFrames[partition];
    if (position < positions[first + 1]) {
      return first;
    }
    int found = Arrays.binarySearch(positions, first, positions.length, position);
    return found >= 0 ? found : -found - 2;
  }

  long heapBytes() {
    return 4L * firstFrames.length + 16L * frames();
  }
}
