package io.skua.transport.client;

import io.skua.transport.memory.BufferPool;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.StillInUse;
import io.skua.transport.protocol.Checksums;
import io.skua.transport.protocol.Failures;
import io.skua.transport.protocol.Message.Reply;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Runs one transfer on one link: borrows the buffer, checks what arrives, and settles the buffer's
 * fate. A batch that its reader may not keep in the pool moves to the heap as it lands.
 */
final class Receiver {
  private final BufferPool pool;
  private final Quota quota;

  Receiver(BufferPool pool) {
    this.pool = pool;
    this.quota = new Quota(pool.capacity());
  }

  int bufferBytes() {
    return pool.bufferBytes();
  }

  boolean canAffordUcx() {
    return quota.canAffordUcx();
  }

  CompletableFuture<Batch> receive(Link link, Ask ask) {
    CompletableFuture<Landed> landed =
        link instanceof UcxLink
            ? quota
                .expose()
                .thenCompose(
                    turn -> land(link, ask).whenComplete((done, failure) -> endExposure(failure)))
            : land(link, ask);
    return landed.thenApply(done -> batch(link, done.reply(), done.buffer()));
  }

  private record Landed(Reply reply, Region buffer) {}

  private CompletableFuture<Landed> land(Link link, Ask ask) {
    return pool.acquire()
        .thenCompose(
            buffer ->
                link.transfer(ask, buffer)
                    .thenApply(reply -> new Landed(verified(ask, reply, buffer), buffer))
                    .whenComplete((done, failure) -> settle(buffer, failure)));
  }

  private void endExposure(@Nullable Throwable failure) {
    if (failure != null && Failures.unwrap(failure) instanceof StillInUse unsafe) {
      quota.endExposure(true);
      unsafe.whenSafe(quota::regain);
    } else {
      quota.endExposure(false);
    }
  }

  private void settle(Region buffer, @Nullable Throwable failure) {
    if (failure == null) {
      return;
    }
    if (Failures.unwrap(failure) instanceof StillInUse unsafe) {
      pool.retire(buffer);
      unsafe.whenSafe(() -> pool.restore(buffer));
    } else {
      pool.release(buffer);
    }
  }

  private static Reply verified(Ask ask, Reply reply, Region buffer) {
    if (reply.bytes() > buffer.length() || !addsUp(ask, reply)) {
      throw new CompletionException(new ProtocolException("a reply's lengths do not add up"));
    }
    if (ask.checksum() && Checksums.of(buffer.first(reply.bytes()).view()) != reply.crc()) {
      throw new CompletionException(new IOException("a transfer failed its checksum"));
    }
    return reply;
  }

  /** The bytes must cover every block but the last, and must get the reader somewhere. */
  private static boolean addsUp(Ask ask, Reply reply) {
    long[] lengths = reply.blockLengths();
    if (lengths.length == 0 || lengths.length > ask.blocks().size()) {
      return false;
    }
    long left = reply.bytes();
    for (int i = 0; ; i++) {
      long wanted = lengths[i] - (i == 0 ? ask.offset() : 0);
      if (lengths[i] < 0 || wanted < 0) {
        return false;
      }
      if (i == lengths.length - 1) {
        return left <= wanted && (left > 0 || wanted == 0);
      }
      left -= wanted;
      if (left < 0) {
        return false;
      }
    }
  }

  private Batch batch(Link link, Reply reply, Region buffer) {
    ByteBuffer landed = buffer.first(reply.bytes()).view();
    if (quota.tryKeep()) {
      return new Batch(
          link.path(),
          reply.blockLengths(),
          landed,
          () -> {
            pool.release(buffer);
            quota.endKeeping();
          });
    }
    try {
      return new Batch(
          link.path(),
          reply.blockLengths(),
          ByteBuffer.allocate(reply.bytes()).put(landed).flip(),
          () -> {});
    } finally {
      pool.release(buffer);
    }
  }
}
