package io.skua.transport.client;

import io.skua.transport.config.TransferPath;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Message.Reply;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** One way of moving bytes from a peer into a buffer. Any thread may call it. */
interface Link {
  TransferPath path();

  /**
   * Fills the start of the buffer. Once the future is done, nothing more is written to the buffer,
   * unless it failed with {@link StillInUse}.
   */
  CompletableFuture<Reply> transfer(Ask ask, Region buffer);

  /** The owner cannot supply the first block, so no other link would do better. */
  final class Unavailable extends IOException {
    private static final long serialVersionUID = 1L;

    Unavailable(String reason) {
      super(reason);
    }
  }
}
