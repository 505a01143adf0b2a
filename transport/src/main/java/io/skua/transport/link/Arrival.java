package io.skua.transport.link;

import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Reply;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * What one transfer brought.
 *
 * @param bytes the piece, or nothing if it landed on a device
 */
public record Arrival(Reply reply, ByteBuffer bytes) {
  public static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  /** Stands in for the reply to a piece that comes from its places, and needs none. */
  public static Reply unasked(List<Extent> extents) {
    int length = 0;
    for (Extent extent : extents) {
      length += extent.length();
    }
    return new Reply(0, Delivery.LEASE, new long[0], length, 0, extents, List.of());
  }

  public int length() {
    return reply.bytes();
  }

  Arrival onHeap() {
    return new Arrival(reply, ByteBuffer.allocate(length()).put(bytes).flip());
  }
}
