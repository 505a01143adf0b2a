package io.skua.transport.protocol;

import io.skua.transport.block.BlockList;
import java.util.List;
import java.util.Map;

/**
 * What peers say to each other. A connection starts with {@link Hello}, {@link Challenge}, {@link
 * Response} and {@link Welcome}. After that the client asks, and the server answers under the same
 * id, in any order.
 */
public sealed interface Message {
  /** An answer to the question with the same id. */
  sealed interface Answer extends Message {
    long id();
  }

  /** Its layout, like that of {@link Refusal}, is the same in every version of the protocol. */
  record Hello(int minVersion, int maxVersion, String application, String server, byte[] nonce)
      implements Message {}

  record Challenge(int version, byte[] nonce) implements Message {}

  record Response(byte[] proof) implements Message {}

  record Welcome(byte[] proof, Map<String, String> capabilities) implements Message {}

  /** Asks for the server's UCX address. It may be asked again, after UCX has failed. */
  record Attach(long id, Map<String, String> capabilities, byte[] workerAddress)
      implements Message {}

  record Attached(long id, byte[] workerAddress) implements Answer {}

  /**
   * Asks for as much of a run of blocks as fits in one buffer. The server keeps nothing between
   * requests, so the rest can be asked for on any link.
   *
   * @param offset how much of the first block to leave out
   * @param checksum whether the server is to compute a CRC32C, for blocks that carry none
   * @param direct whether the bytes must be sent from where they lie, in whatever memory that is
   * @param target for a put, the one extent to write to; otherwise empty
   */
  record Request(
      long id,
      Delivery delivery,
      BlockList blocks,
      long offset,
      int maxBytes,
      boolean checksum,
      boolean direct,
      List<Extent> target)
      implements Message {}

  /**
   * Describes one buffer's worth of bytes.
   *
   * @param blockLengths the whole length of each block that the bytes touch
   * @param lease where to get the bytes, if they are leased; otherwise empty
   */
  record Reply(
      long id, Delivery delivery, long[] blockLengths, int bytes, int crc, List<Extent> lease)
      implements Answer {}

  /** Ends a lease. */
  record Release(long id) implements Message {}

  /** The answer shows that the server had the connection open for all that came before. */
  record Ping(long id) implements Message {}

  record Pong(long id) implements Answer {}

  /**
   * Says no. In the handshake the id is 0.
   *
   * @param ucxFailed whether the same request could succeed over TCP
   */
  record Refusal(long id, boolean ucxFailed, String reason) implements Answer {}

  /** How a reply's bytes travel. */
  enum Delivery {
    /** They follow the reply on the connection. */
    STREAM,
    /** The client gets them, then sends a {@link Release}. */
    LEASE,
    /** The server has put and flushed them before it replies. */
    PUT
  }

  /** Registered memory of the sender's. The key is the same for every extent of a slab. */
  record Extent(long slab, byte[] key, long address, int length) {}
}
