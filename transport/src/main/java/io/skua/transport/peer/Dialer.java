package io.skua.transport.peer;

import io.skua.transport.link.Link;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens one rung's link to one peer. It is called on an event loop, so it must not block. */
public interface Dialer {
  /**
   * Ends within a deadline of its own. It fails with the reason for using a lower rung, which is a
   * {@link Link.RuledOut} if another attempt on the same connection is pointless.
   *
   * @param lowest the open link of the lowest rung, or null if that is the one being opened
   * @param late to be told why, once tasks should stop waiting for this
   */
  CompletableFuture<? extends Link> open(@Nullable Link lowest, Consumer<String> late);
}
