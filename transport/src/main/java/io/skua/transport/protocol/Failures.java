package io.skua.transport.protocol;

import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Turns what a future or a pipeline failed with into a reason for a log line or a refusal. */
public final class Failures {
  private Failures() {}

  /** The failure without the wrappers that only carried it between threads. */
  public static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    boolean wrapper =
        failure instanceof CompletionException
            || failure instanceof ExecutionException
            || failure instanceof DecoderException;
    return wrapper && cause != null ? unwrap(cause) : failure;
  }

  public static String describe(Throwable failure) {
    Throwable cause = unwrap(failure);
    String message = cause.getMessage();
    if (message != null) {
      return message;
    }
    return cause instanceof TimeoutException ? "timed out" : cause.getClass().getSimpleName();
  }

  /** Waits for a future that has a deadline of its own, and heeds no interrupt. */
  public static <T> T await(CompletableFuture<T> future) throws IOException {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw unwrap(e) instanceof IOException cause ? cause : new IOException(describe(e), e);
    }
  }
}
