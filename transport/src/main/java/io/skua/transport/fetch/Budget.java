package io.skua.transport.fetch;

import io.skua.transport.memory.Pool;
import io.skua.transport.peer.Peer;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The process's memory for pieces that have been asked for and not yet read. Nobody ever waits for
 * it: a reader that gets none may still have one small piece from each peer, on the heap. So a peer
 * or a task that stands still holds its own share, and can do no other harm. Any thread may call
 * it.
 */
final class Budget {
  private static final int SMALL_PIECE_BYTES = 128 << 10;

  private final Pool pool;
  private final int pieceBytes;
  private final AtomicInteger fetches = new AtomicInteger();

  Budget(Pool pool, int pieceBytes) {
    this.pool = pool;
    this.pieceBytes = pieceBytes;
  }

  void join() {
    fetches.incrementAndGet();
  }

  void leave() {
    fetches.decrementAndGet();
  }

  /** What one fetch may hold: an equal part, and never so much that a newcomer finds nothing. */
  int bytesPerFetch() {
    return pool.capacity() / Math.max(2, fetches.get());
  }

  int smallPieceBytes() {
    return Math.min(SMALL_PIECE_BYTES, pieceBytes);
  }

  /** The size of piece that keeps two in flight within an allowance. */
  int pieceBytesWithin(int allowance) {
    return Math.max(smallPieceBytes(), Math.min(pieceBytes, allowance / 2));
  }

  /**
   * Lends up to {@code bytes} for a piece from a peer, unless that has its share in flight: a
   * quarter of the budget, or on a quiet process as much as is left for the others.
   */
  Pool.@Nullable Loan tryLend(Peer peer, int bytes) {
    return peer.bytesInFlight().get() + bytes > Math.max(pool.capacity() / 4, pool.freeBytes())
        ? null
        : pool.tryLend(Math.min(bytes, smallPieceBytes()), bytes);
  }
}
