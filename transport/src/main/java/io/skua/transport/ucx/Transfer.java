package io.skua.transport.ucx;

import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Failures;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpRequest;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** UCX's requests for one get or put. It belongs to the driver's thread. */
final class Transfer {
  /** Starts a get, put or flush, and returns UCX's request. */
  interface Operation {
    long issue() throws IOException;
  }

  private final Deque<Operation> unissued;

  /** How many requests the channel may have open, once one of these is. */
  private final int window;

  private final Deque<Long> requests = new ArrayDeque<>();
  private final CompletableFuture<Void> result;
  private @Nullable CompletableFuture<Void> lateEnd;

  Transfer(Deque<Operation> operations, int window, CompletableFuture<Void> result) {
    this.window = window;
    unissued = operations;
    this.result = result;
  }

  /** Starts what its window has room for beside the channel's open requests, and adds its own. */
  int issue(int open) throws IOException {
    while (open + requests.size() < window && !unissued.isEmpty()) {
      requests.add(unissued.remove().issue());
    }
    return open + requests.size();
  }

  boolean hasEnded() {
    return requests.isEmpty() && unissued.isEmpty();
  }

  void succeed() {
    result.complete(null);
  }

  /** Forgets the first requests that have ended, and returns whether there were any. */
  boolean reap() throws UcpException {
    int before = requests.size();
    while (!requests.isEmpty()) {
      // A request that throws is gone, so it is taken out first.
      Long request = requests.pop();
      if (!UcpRequest.poll(request)) {
        requests.push(request);
        break;
      }
    }
    return requests.size() < before;
  }

  boolean failIfEnded(IOException cause) {
    while (!requests.isEmpty()) {
      try {
        if (!reap()) {
          return false;
        }
      } catch (UcpException cancelled) {
        // The channel's failure is the better reason.
      }
    }
    if (lateEnd == null) {
      result.completeExceptionally(cause);
    } else {
      lateEnd.complete(null);
    }
    return true;
  }

  void failWhileRunning(IOException cause) {
    if (lateEnd == null) {
      lateEnd = new CompletableFuture<>();
      result.completeExceptionally(new StillInUse(Failures.describe(cause), cause, lateEnd));
    }
  }
}
