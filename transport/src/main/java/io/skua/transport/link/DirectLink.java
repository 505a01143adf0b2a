package io.skua.transport.link;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes from where they lie in a peer to where they are wanted here, through no pool. It has
 * a connection and an endpoint of its own, so its failure leaves the lower rungs as they were.
 *
 * @param detail UCX's lanes
 */
public record DirectLink(UcxLink link, String detail, UcxLink.Shared shared) implements Link {
  /** A failed transfer could not be cancelled, so the target must not be used again. */
  public static final class TargetLostException extends IOException {
    private static final long serialVersionUID = 1L;

    TargetLostException(Throwable cause) {
      super(Failures.describe(cause) + ", and the transfer may yet write to its target", cause);
    }
  }

  /** UCX prefers IPC, whichever lane would carry host memory. */
  @Override
  public TransferPath path() {
    return detail.contains("_ipc/") ? TransferPath.SHM : link.path();
  }

  @Override
  public boolean isOpen() {
    return link.isOpen();
  }

  @Override
  public boolean isDirect() {
    return true;
  }

  /** Ends only once the transfer has, or else with {@link TargetLostException}. */
  @Override
  public CompletableFuture<Arrival> transfer(Ask ask, @Nullable Region target) {
    return link.transfer(ask, requireNonNull(target)).exceptionallyCompose(this::onceEnded);
  }

  private CompletableFuture<Arrival> onceEnded(Throwable failure) {
    if (!(Failures.unwrap(failure) instanceof StillInUse running)) {
      return failedFuture(failure);
    }
    CompletableFuture<Throwable> end = new CompletableFuture<>();
    running.whenSafe(() -> end.complete(requireNonNull(running.getCause())));
    // Nothing ever shows that an unanswered put has ended.
    long millis = shared.access() == Access.GET ? shared.timeout().toMillis() : 0;
    return end.completeOnTimeout(new TargetLostException(running), millis, MILLISECONDS)
        .thenCompose(CompletableFuture::failedFuture);
  }

  @Override
  public String explain(Throwable failure) {
    return "a direct transfer failed: " + Failures.describe(failure);
  }

  @Override
  public void close() {
    link.connection().close();
  }
}
