package io.skua.transport.client;

import io.skua.transport.block.BlockList;
import io.skua.transport.memory.Region;
import io.skua.transport.protocol.Wire;
import java.util.concurrent.CompletableFuture;

/**
 * Blocks of known lengths, which are to lie one after another in a target. It cuts them into
 * transfers. One thread uses it.
 */
final class Placement {

  record Running<T>(Piece piece, CompletableFuture<T> result) {}

  /** A lease has a key for each block, and with many devices more would not fit in a message. */
  private static final int MAX_BLOCKS = Wire.MAX_BLOCKS / 4;

  /** One transfer, and the part of the target that it fills. */
  record Piece(Ask ask, Region target) {
    /** A block of another length than the caller gave would shift all that follow it. */
    void check(long[] blockLengths, int bytes) throws Link.Unavailable {
      BlockList blocks = ask.blocks();
      for (int i = 0; i < blocks.size(); i++) {
        if (i == blockLengths.length) {
          throw new Link.Unavailable("the peer has no block " + blocks.item(i));
        }
        if (blockLengths[i] != blocks.estimatedBytes(i)) {
          throw new Link.Unavailable(
              "block %d has %d bytes, not %d"
                  .formatted(blocks.item(i), blockLengths[i], blocks.estimatedBytes(i)));
        }
      }
      if (bytes != target.length()) {
        throw new Link.Unavailable("the peer sent " + bytes + " of " + target.length() + " bytes");
      }
    }
  }

  private final BlockList blocks;
  private final Region target;
  private final int maxBytes;
  private final boolean direct;
  private int index;
  private long offset;
  private int placed;

  /** The list's estimates must be the exact lengths, and add up to the target's. */
  Placement(BlockList blocks, Region target, int maxBytes, boolean direct) {
    this.blocks = new BlockList(blocks.group(), blocks.size());
    for (int i = 0; i < blocks.size(); i++) {
      // An owner stops at the last byte that was asked for, short of any empty blocks after it.
      if (blocks.estimatedBytes(i) > 0) {
        this.blocks.add(
            blocks.item(i), blocks.firstPart(i), blocks.endPart(i), blocks.estimatedBytes(i));
      }
    }
    this.target = target;
    this.maxBytes = maxBytes;
    this.direct = direct;
  }

  boolean hasNext() {
    return index < blocks.size();
  }

  Piece next() {
    int first = index;
    long skip = offset;
    int end = index;
    int bytes = 0;
    while (hasNext() && bytes < maxBytes && end - first < MAX_BLOCKS) {
      int piece = (int) Math.min(blocks.estimatedBytes(index) - offset, maxBytes - bytes);
      bytes += piece;
      offset += piece;
      end = index + 1;
      if (offset == blocks.estimatedBytes(index)) {
        index++;
        offset = 0;
      }
    }
    Region part = new Region(target.slab(), target.offset() + placed, bytes);
    placed += bytes;
    return new Piece(new Ask(blocks.range(first, end), skip, !direct, direct), part);
  }
}
