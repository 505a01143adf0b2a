package io.skua.transport.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.link.Arrival;
import io.skua.transport.link.Ask;
import io.skua.transport.link.DirectLink;
import io.skua.transport.link.Link;
import io.skua.transport.link.Spare;
import io.skua.transport.link.UcxLink;
import io.skua.transport.memory.OutOfReach;
import io.skua.transport.memory.Pool;
import io.skua.transport.memory.Region;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps pieces of one peer's blocks on their way to one reader, and hands them over in order.
 *
 * <p>The first request is a survey: it brings the blocks' lengths, and with them a first piece.
 * Every later piece is then known exactly, so many are asked for at once. When one fails, it and
 * those after it are asked for again, by whichever link the peer then has. Only the reader's thread
 * calls it, and transfers touch nothing here but the signal.
 */
final class Pipeline {
  private static final int MAX_PIECES = 64;
  private static final int MAX_DIRECT_PIECES = 4;

  /**
   * On one host a round trip costs less than describing this many blocks. So there the surveys
   * start small and grow, and the owner answers each while the reader reads what the last one
   * found.
   */
  private static final int FIRST_SHM_SURVEY_BLOCKS = 256;

  /** Enough for each rung to fail, and to fail again when reopened. */
  private static final int MAX_FAILURES_IN_A_ROW = 6;

  private final Peer peer;
  private final int blockCount;
  private final Layout layout;
  private final Budget budget;
  private final Counters counters;
  private final Signal signal;
  private final @Nullable Region target;
  private final Deque<Piece> pieces = new ArrayDeque<>();

  private Care care;
  private @Nullable Piece survey;
  private @Nullable Piece reading;
  private @Nullable CompletableFuture<Void> awaited;
  private @Nullable Throwable givenUp;
  private long asked;
  private int heldBytes;
  private int failuresInARow;
  private boolean usedPlaces;

  /** Whether the next piece is to go by TCP, since UCX had no memory for it. */
  private boolean detour;

  /** Why it passes over the direct rung, though that works, or null. */
  private @Nullable String outOfReach;

  /** With a target, which is where all the blocks belong, a direct link puts its pieces there. */
  Pipeline(
      Client client,
      Peer peer,
      BlockList blocks,
      Care care,
      Signal signal,
      @Nullable Region target) {
    this.peer = peer;
    this.care = care;
    this.signal = signal;
    this.target = target;
    budget = client.budget();
    counters = client.counters();
    blockCount = blocks.size();
    layout = new Layout(blocks);
  }

  Layout layout() {
    return layout;
  }

  @Nullable String outOfReach() {
    return outOfReach;
  }

  /** Takes in what has happened, and asks for as much as the allowance has room for. */
  void advance(int allowance) {
    if (survey != null && survey.hasArrived()) {
      endSurvey(survey);
    }
    Piece first = pieces.peek();
    if (first != null && first.result().isCompletedExceptionally()) {
      Throwable failure = requireNonNull(first.failure());
      rewind(first.start());
      detour = failure instanceof Spare.Jammed jam && jam.allowsDetour();
      outOfReach = failure instanceof OutOfReach ? failure.getMessage() : outOfReach;
      if (failure instanceof Link.Unavailable || ++failuresInARow > MAX_FAILURES_IN_A_ROW) {
        giveUp(failure);
      }
    }
    if (!mayAsk()) {
      return;
    }
    Peer.Choice choice = peer.chooseFrom(outOfReach == null ? 0 : 1);
    if (choice instanceof Peer.Use use) {
      boolean more = askNext(detourFrom(use.link()), allowance);
      while (more && mayAsk()) {
        more = askNext(use.link(), allowance);
      }
    } else if (choice instanceof Peer.Wait wait && wait.change() != awaited) {
      awaited = wait.change();
      awaited.thenRun(signal::raise);
    } else if (choice instanceof Peer.Leave leave && pieces.isEmpty()) {
      giveUp(new IOException(leave.reason()));
    }
  }

  private Link detourFrom(Link chosen) {
    Link link = detour && chosen instanceof UcxLink ucx ? ucx.connection() : chosen;
    detour = false;
    return link;
  }

  private boolean mayAsk() {
    // Places that are read where they lie cost neither a request nor a buffer.
    boolean inPlace = !pieces.isEmpty() && pieces.getLast().mapped() != null;
    return givenUp == null
        && survey == null
        && pieces.size() < (inPlace ? Wire.MAX_BLOCKS : MAX_PIECES)
        && (asked < layout.knownBytes() || layout.known() < blockCount);
  }

  private void endSurvey(Piece piece) {
    survey = null;
    Arrival arrival = piece.result().join();
    if (learn(piece, arrival)) {
      layout.learn(piece.start(), arrival.reply().places(), piece.link());
      usedPlaces |= !arrival.reply().places().isEmpty();
      asked = piece.start() + arrival.length();
      if (arrival.length() == 0) {
        drop(pieces.removeLast());
      }
    }
  }

  private boolean learn(Piece piece, Arrival arrival) {
    try {
      layout.learn(piece.firstBlock(), arrival.reply().blockLengths());
      return true;
    } catch (Link.Unavailable e) {
      rewind(piece.start());
      giveUp(e);
      return false;
    }
  }

  /** Returns whether it has asked for something. */
  private boolean askNext(Link link, int allowance) {
    long left = layout.knownBytes() - asked;
    if (link.isDirect()) {
      if (pieces.size() == MAX_DIRECT_PIECES) {
        return false;
      }
      Ask ask = layout.ask(asked, (int) Math.min(left, Wire.MAX_TRANSFER_BYTES), Care.DIRECT);
      Region all = requireNonNull(target);
      Region part = new Region(all.slab(), all.offset() + (int) asked, ask.bytes());
      add(link, ask.bytes(), null, link.transfer(ask, part));
      return true;
    }
    int size = budget.pieceBytesWithin(allowance);
    long distance = layout.distanceToPlace(asked, link);
    if (distance == 0 && readInPlace((UcxLink) link, size)) {
      return true;
    }
    BlockList unknown = left == 0 ? layout.unknown(surveyBlocks(link)) : null;
    // A short gap between places is not worth a request to itself.
    long wanted =
        unknown != null
            ? guessBytes(unknown)
            : Math.min(left, distance == 0 ? size : Math.max(distance, budget.smallPieceBytes()));
    size = (int) Math.min(size, wanted);
    Pool.Loan loan =
        pieces.isEmpty() || heldBytes + size <= allowance ? budget.tryLend(peer, size) : null;
    if (loan == null && !pieces.isEmpty()) {
      return false;
    }
    Region buffer = loan == null ? null : loan.region();
    size = Math.min(size, buffer == null ? budget.smallPieceBytes() : buffer.length());
    Care plain = care == Care.CHECKSUM ? care : Care.SELF_CHECKED;
    if (unknown != null) {
      Ask ask = new Ask(unknown, 0, size, care);
      survey = add(link, ask.bytes(), loan, transfer(link, ask, buffer));
    } else if (distance == 0) {
      List<Extent> extents = layout.extentsFrom(asked, size, false);
      int bytes = extents.stream().mapToInt(Extent::length).sum();
      add(link, bytes, loan, ((UcxLink) link).get(extents, buffer));
    } else {
      Ask ask = layout.ask(asked, size, plain);
      add(link, ask.bytes(), loan, transfer(link, ask, buffer));
    }
    return true;
  }

  private CompletableFuture<Arrival> transfer(Link link, Ask ask, @Nullable Region buffer) {
    return link instanceof UcxLink ucx
        ? ucx.transfer(ask, buffer, () -> signal.hasWaitedWithin(UcxLink.STAY))
        : link.transfer(ask, buffer);
  }

  private int surveyBlocks(Link link) {
    return link.path() == TransferPath.SHM
        ? Math.max(FIRST_SHM_SURVEY_BLOCKS, 3 * layout.known())
        : Wire.MAX_BLOCKS;
  }

  /** Somewhat more than the estimates. A wrong guess costs a round trip, or some unused room. */
  private static long guessBytes(BlockList blocks) {
    double sum = 0;
    for (int i = 0; i < blocks.size(); i++) {
      sum += blocks.estimatedBytes(i);
    }
    return sum <= 0 ? Long.MAX_VALUE : (long) (2 * sum + 4096);
  }

  private boolean readInPlace(UcxLink link, int maxBytes) {
    List<Extent> places = layout.extentsFrom(asked, maxBytes, true);
    Region mapped = link.retainMapped(places.get(0));
    if (mapped != null) {
      Arrival arrival = Arrival.inPlace(places, mapped.slab(), link);
      pieces.add(
          new Piece(
              asked, arrival.length(), 0, link, completedFuture(arrival), null, mapped.slab()));
      asked += arrival.length();
    }
    return mapped != null;
  }

  private Piece add(
      Link link, int bytes, Pool.@Nullable Loan loan, CompletableFuture<Arrival> transfer) {
    long startNanos = System.nanoTime();
    int cost = loan == null ? 0 : bytes;
    peer.bytesInFlight().addAndGet(cost);
    // The peer hears first, so that the reader's next choice allows for a failure.
    CompletableFuture<Arrival> result =
        transfer.whenComplete(
            (arrival, failure) -> {
              peer.bytesInFlight().addAndGet(-cost);
              if (failure == null) {
                counters.addLatency(System.nanoTime() - startNanos);
                peer.delivered(link);
              } else if (isTheLinksFault(Failures.unwrap(failure))) {
                peer.failed(link, failure);
              }
            });
    result.whenComplete((arrival, failure) -> signal.raise());
    int firstBlock = asked == layout.knownBytes() ? layout.known() : layout.blockAt(asked);
    Piece piece = new Piece(asked, bytes, firstBlock, link, result, loan, null);
    pieces.add(piece);
    heldBytes += cost;
    asked += bytes;
    return piece;
  }

  private static boolean isTheLinksFault(Throwable failure) {
    return !(failure instanceof Link.Unavailable
        || failure instanceof Spare.Jammed
        || failure instanceof OutOfReach);
  }

  /** The pieces that have not been handed over, except those that are read in place. */
  long bytesAskedFor() {
    return pieces.stream().filter(piece -> piece.mapped() == null).mapToLong(Piece::length).sum();
  }

  /** Whether {@link #next} has a piece. */
  boolean hasNext() {
    Piece first = pieces.peek();
    return first != null && !first.equals(survey) && first.hasArrived();
  }

  /** Returns the next piece if it has arrived. It is valid until the next call. */
  @Nullable Piece next() {
    endReading();
    if (!hasNext()) {
      return null;
    }
    Piece piece = pieces.element();
    Arrival arrival = piece.result().join();
    if (!learn(piece, arrival)) {
      return null;
    }
    reading = pieces.remove();
    heldBytes -= piece.cost();
    failuresInARow = 0;
    long end = piece.start() + arrival.length();
    if ((pieces.isEmpty() ? asked : pieces.element().start()) != end) {
      // The owner stopped short of a block that it lacks. A request that starts there learns why.
      rewind(end);
    }
    counters.bytes(piece.link().path()).add(arrival.length());
    return piece;
  }

  private void endReading() {
    if (reading != null) {
      reading.release();
      reading = null;
    }
  }

  /** Why nothing more will come, once all that did come has been handed over. Otherwise null. */
  @Nullable Throwable failure() {
    return pieces.isEmpty() ? givenUp : null;
  }

  private void giveUp(Throwable why) {
    givenUp = givenUp instanceof DirectLink.TargetLostException ? givenUp : why;
  }

  /**
   * Starts again from an earlier byte, and from now on has the owner hold what it sends. Returns
   * whether bytes had been read from places, where they can move without being damaged.
   */
  boolean restartAt(long position) {
    endReading();
    rewind(0);
    asked = position;
    care = care == Care.CHECKSUM ? care : Care.SELF_CHECKED;
    boolean mayHaveMoved = usedPlaces;
    usedPlaces = false;
    return mayHaveMoved;
  }

  /**
   * Gives up the pieces from a position on. Direct ones are waited for: they write to the target.
   */
  private void rewind(long position) {
    while (!pieces.isEmpty() && pieces.getLast().start() >= position) {
      Piece piece = pieces.removeLast();
      if (piece.link().isDirect()
          && piece.failure() instanceof DirectLink.TargetLostException lost) {
        giveUp(lost);
      }
      drop(piece);
    }
    survey = null;
    asked = position;
    layout.forgetPlaces();
  }

  private void drop(Piece piece) {
    heldBytes -= piece.cost();
    piece.release();
  }

  /** Transfers in flight give their buffers back as they end. */
  void close() {
    endReading();
    rewind(0);
    givenUp = givenUp == null ? new IOException("the fetch is closed") : givenUp;
  }
}
