package io.skua.transport.link;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An open way of moving bytes from one peer. Any thread may call it, and none is made to wait. */
public interface Link {
  TransferPath path();

  /** What the log adds to the path's name, if anything. */
  String detail();

  boolean isOpen();

  /** Whether it moves bytes into the reader's own target, and through no pool. */
  default boolean isDirect() {
    return false;
  }

  /**
   * Brings a piece into the start of a buffer, or without one onto the heap. Once the future is
   * done, nothing more is written to the buffer, unless it failed with {@link StillInUse}.
   */
  CompletableFuture<Arrival> transfer(Ask ask, @Nullable Region buffer);

  /** Why the link is left after a transfer has failed like this. */
  String explain(Throwable failure);

  void close();

  /** The owner cannot supply the first block, so no other link would do better. */
  final class Unavailable extends IOException {
    private static final long serialVersionUID = 1L;

    public Unavailable(String reason) {
      super(reason);
    }
  }

  /** A deadline has passed. Opening the link again at once would only cost the same time again. */
  final class Stalled extends IOException {
    private static final long serialVersionUID = 1L;

    public Stalled(String reason) {
      super(reason);
    }
  }

  /** The two processes cannot have this link, however often they try. */
  final class RuledOut extends IOException {
    private static final long serialVersionUID = 1L;

    public RuledOut(String reason) {
      super(reason);
    }
  }
}
