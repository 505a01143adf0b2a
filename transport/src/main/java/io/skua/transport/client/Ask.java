package io.skua.transport.client;

import io.skua.transport.block.BlockList;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Request;
import java.util.List;

/**
 * What one transfer is to bring, whichever link it ends up on.
 *
 * @param offset how much of the first block has arrived already
 * @param checksum false only for blocks that carry checksums of their own, or go direct
 * @param direct whether the bytes must pass through no buffer at either end
 */
public record Ask(BlockList blocks, long offset, boolean checksum, boolean direct) {
  /** For a transfer through the pools. */
  public Ask(BlockList blocks, long offset, boolean checksum) {
    this(blocks, offset, checksum, false);
  }

  Request toRequest(long id, Delivery delivery, int maxBytes, List<Extent> target) {
    return new Request(id, delivery, blocks, offset, maxBytes, checksum, direct, target);
  }
}
