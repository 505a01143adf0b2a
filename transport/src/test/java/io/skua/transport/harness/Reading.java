package io.skua.transport.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.block.BlockList;
import io.skua.transport.fetch.Fetch;
import io.skua.transport.fetch.PeerFailedException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Reads a stream of {@link Content}, and checks every length and byte. */
public final class Reading implements AutoCloseable {
  /** Odd, so that reads straddle buffers. */
  private static final int CHUNK_BYTES = 50_021;

  private final Fetch stream;
  private final Map<BlockList, Integer> nextIndex = new HashMap<>();
  private long position;
  private long bytes;
  private int blocks;

  public Reading(Fetch stream) {
    this.stream = stream;
  }

  public Fetch stream() {
    return stream;
  }

  public long bytes() {
    return bytes;
  }

  /** How many blocks have been begun. */
  public int blocks() {
    return blocks;
  }

  /** Reads one chunk, or begins a block. Returns false at the end. */
  public boolean step() throws IOException {
    if (stream.remaining() == 0) {
      return nextBlock();
    }
    int length = (int) Math.min(CHUNK_BYTES, stream.remaining());
    byte[] chunk = new byte[length];
    try {
      stream.read(chunk, 0, length);
    } catch (PeerFailedException e) {
      long filled = offsetOf(stream.list().firstPart(stream.index())) + e.delivered() - position;
      assertThat(filled).as("what the failed read filled").isBetween(0L, length - 1L);
      check(Arrays.copyOf(chunk, (int) filled));
      throw e;
    }
    check(chunk);
    return true;
  }

  /** Reads to the end, and returns how many bytes were read in all. */
  public long finish() throws IOException {
    boolean more = true;
    while (more) {
      more = step();
    }
    return bytes;
  }

  /** Drops the rest of the current block. */
  public boolean nextBlock() throws IOException {
    if (!stream.nextBlock()) {
      return false;
    }
    BlockList list = stream.list();
    int index = stream.index();
    assertThat(index).isEqualTo(nextIndex.merge(list, 1, Integer::sum) - 1);
    position = offsetOf(list.firstPart(index));
    assertThat(stream.remaining()).isEqualTo(offsetOf(list.endPart(index)) - position);
    blocks++;
    return true;
  }

  private long offsetOf(int part) {
    return Content.offsetOf(stream.list().item(stream.index()), part);
  }

  private void check(byte[] chunk) {
    byte[] expected = Content.bytes(stream.list().item(stream.index()), position, chunk.length);
    assertThat(Arrays.mismatch(chunk, expected))
        .as("the first wrong byte after %d in block %d", position, stream.index())
        .isEqualTo(-1);
    position += chunk.length;
    bytes += chunk.length;
  }

  @Override
  public void close() {
    stream.close();
  }
}
