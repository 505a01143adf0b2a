package io.skua.transport.fetch;

import io.skua.transport.link.Arrival;
import io.skua.transport.link.Link;
import io.skua.transport.memory.Pool;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Failures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A run of a peer's bytes that has been asked for, and the memory that it holds.
 *
 * @param start where it is among the bytes of all the blocks that are wanted from the peer
 * @param length how many bytes were asked for, of which fewer may come
 * @param firstBlock the block that its request named first
 * @param loan its buffer, if it has one from the budget
 * @param mapped the peer's own memory, if that is read in place
 */
record Piece(
    long start,
    int length,
    int firstBlock,
    Link link,
    CompletableFuture<Arrival> result,
    Pool.@Nullable Loan loan,
    @Nullable Slab mapped) {
  boolean hasArrived() {
    return result.isDone() && !result.isCompletedExceptionally();
  }

  /** Waits for its transfer to end, and returns why it failed, if it did. */
  @Nullable Throwable failure() {
    return result
        .handle((arrival, thrown) -> Optional.ofNullable(thrown))
        .join()
        .map(Failures::unwrap)
        .orElse(null);
  }

  /** How much of its fetch's allowance it takes. */
  int cost() {
    return loan == null ? 0 : length;
  }

  /** Frees its memory, once its transfer has ended. */
  void release() {
    if (mapped != null) {
      mapped.release();
    }
    result.whenComplete(
        (arrival, thrown) -> {
          if (arrival != null) {
            arrival.endLease();
          }
          if (loan != null) {
            loan.endAfter(thrown == null ? null : Failures.unwrap(thrown));
          }
        });
  }
}
