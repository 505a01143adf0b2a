package io.skua.spark.frame;

import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** Turns one map task's buffers into frames. */
public final class FrameSealer {
  /** Takes a finished frame, which is at the start of the array and is valid only for the call. */
  public interface Sink {
    void add(int partition, byte[] frame, int length) throws IOException;
  }

  /** The size of the array that compression needs. */
  public static final int SCRATCH_BYTES = 2 * Frame.MAX_BYTES + 64;

  private final int salt;
  private final FrameCodec codec;
  private final CompressionSampler sampler;
  private final byte[] scratch;
  private final Sink sink;
  private final CRC32C crc = new CRC32C();
  private long uncompressedBytes;

  public FrameSealer(
      int shuffleId,
      long mapId,
      FrameCodec codec,
      CompressionSampler sampler,
      byte[] scratch,
      Sink sink) {
    this.salt = Frame.salt(shuffleId, mapId);
    this.codec = codec;
    this.sampler = sampler;
    this.scratch = scratch;
    this.sink = sink;
  }

  /** Seals a buffer that has room for the header at its start, and a payload up to {@code end}. */
  public void seal(int partition, int sequence, boolean last, byte[] buffer, int end)
      throws IOException {
    int raw = end - Frame.HEADER_BYTES;
    int stored = raw;
    if (sampler.shouldTry(raw)) {
      int compressed = codec.compress(buffer, Frame.HEADER_BYTES, raw, scratch, Frame.HEADER_BYTES);
      stored = Math.min(raw, compressed);
      sampler.tried(raw, stored);
    }
    byte[] frame = stored < raw ? scratch : buffer;
    int codecId = stored < raw ? codec.id() : Frame.UNCOMPRESSED;
    if (sequence == 0 && raw < Frame.MIN_FIRST_PAYLOAD_BYTES) {
      // Nothing this short is compressed, and the buffer may have no room for padding.
      stored = Frame.MIN_FIRST_PAYLOAD_BYTES;
      frame = scratch;
      System.arraycopy(buffer, 0, frame, 0, end);
      Arrays.fill(frame, end, Frame.HEADER_BYTES + stored, (byte) 0);
    }
    Frame.putHeader(frame, partition, last, codecId, stored, raw);
    Frame.putChecksum(crc, salt, sequence, frame);
    sink.add(partition, frame, Frame.HEADER_BYTES + stored);
    uncompressedBytes += end;
  }

  /** What the frames so far would come to if none were compressed. */
  public long uncompressedBytes() {
    return uncompressedBytes;
  }
}
