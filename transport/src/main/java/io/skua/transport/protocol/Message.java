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

  /** The capabilities are empty while the server's UCX is still starting. */
  record Welcome(byte[] proof, Map<String, String> capabilities) implements Message {}

  /** Asks for the server's UCX address. It may be asked again, after UCX has failed. */
  record Attach(long id, Map<String, String> capabilities, byte[] workerAddress)
      implements Message {}

  /** The address is empty unless the two sets of capabilities fit. */
  record Attached(long id, Map<String, String> capabilities, byte[] workerAddress)
      implements Answer {}

  /**
   * Asks for the lengths of some blocks, and for a piece of their bytes. The server keeps nothing
   * between requests, so any piece can be asked for on any link, and many at once.
   *
   * @param offset how much of the first block to leave out
   * @param maxBytes the most that the piece may have
   * @param target for a put, the one extent to write to; otherwise empty
   */
  record Request(
      long id,
      Delivery delivery,
      Care care,
      BlockList blocks,
      long offset,
      int maxBytes,
      List<Extent> target)
      implements Message {}

  /**
   * Describes a piece.
   *
   * @param blockLengths the whole length of each block, as far as the server has them all
   * @param lease where to get the bytes, if they are leased; otherwise empty
   * @param places where later bytes of the blocks lie, in order, if the request allows that
   */
  record Reply(
      long id,
      Delivery delivery,
      long[] blockLengths,
      int bytes,
      int crc,
      List<Extent> lease,
      List<Place> places)
      implements Answer {}

  /** Ends a lease. */
  record Release(long id) implements Message {}

  /**
   * Ends a lease, and is answered with {@link Pong} if it held to the end, or else {@link Lapsed}.
   */
  record Confirm(long id, long lease) implements Message {}

  /**
   * The transfer took so long that the server gave its staging memory to others. The bytes may be
   * wrong, and are to be asked for again.
   */
  record Lapsed(long id) implements Answer {}

  /** Asks only for a sign of life. */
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

  /** What makes sure that the bytes which arrive are the blocks' own. */
  enum Care {
    /** The server computes a CRC32C of the piece. */
    CHECKSUM,
    /** The blocks carry checksums of their own. */
    SELF_CHECKED,
    /** The same, and the reply may end its piece early and give the {@link Place}s of the rest. */
    SELF_CHECKED_PLACES,
    /** The bytes go from where they lie, in any memory, under a lease that is never cut short. */
    DIRECT
  }

  /**
   * Registered memory of the sender's.
   *
   * @param shared whether a process on the same host can map it
   */
  record RemoteSlab(long id, byte[] key, long address, int size, boolean shared) {}

  /** A range of such memory. */
  record Extent(RemoteSlab slab, int offset, int length) {
    public long address() {
      return slab.address() + offset;
    }
  }

  /**
   * Where some bytes lay when the server answered. Nothing holds them there.
   *
   * @param position how far they are from the first byte that the request asked for
   */
  record Place(long position, Extent extent) {}
}
