package io.skua.transport.link;

import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Reply;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one transfer brought. The bytes may still lie with their owner, under a lease, and then move
 * to the reader's own memory unless they are read soon. Any thread may call it.
 */
public final class Arrival {
  static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  private final Reply reply;
  private ByteBuffer bytes;
  private @Nullable Lease lease;
  private boolean lapsed;

  /** For places that are read where they lie: moves the buffer over their slab to the next one. */
  private Consumer<ByteBuffer> toNextPlace =
      buffer -> {
        throw new BufferUnderflowException();
      };

  /** There are no bytes if they landed on a device. */
  public Arrival(Reply reply, ByteBuffer bytes) {
    this(reply, bytes, null);
  }

  Arrival(Reply reply, ByteBuffer bytes, @Nullable Lease lease) {
    this.reply = reply;
    this.bytes = bytes;
    this.lease = lease;
  }

  /** Stands in for the reply to a piece that comes from its places, and needs none. */
  static Reply unasked(List<Extent> extents) {
    int length = 0;
    for (Extent extent : extents) {
      length += extent.length();
    }
    return new Reply(0, Delivery.LEASE, new long[0], length, 0, extents, List.of());
  }

  /** The bytes of places in one slab of the peer's, which the caller keeps mapped. */
  public static Arrival inPlace(List<Extent> places, Slab mapped, UcxLink link) {
    Arrival arrival = new Arrival(unasked(places), mapped.bytes().duplicate().limit(0));
    Iterator<Extent> unread = places.iterator();
    arrival.toNextPlace =
        buffer -> {
          Extent next = unread.next();
          link.willRead(new Region(mapped, next.offset(), next.length()));
          buffer.limit(next.offset() + next.length()).position(next.offset());
        };
    return arrival;
  }

  static ByteBuffer memoryFor(Reply reply, @Nullable Region buffer) {
    return buffer == null ? ByteBuffer.allocate(reply.bytes()) : buffer.view();
  }

  Arrival onHeap() {
    return new Arrival(reply, memoryFor(reply, null).put(bytes()).flip());
  }

  public Reply reply() {
    return reply;
  }

  public int length() {
    return reply.bytes();
  }

  /** Only for bytes that are neither under a lease nor read in place. */
  public synchronized ByteBuffer bytes() {
    return bytes.duplicate();
  }

  /** Copies the next bytes. Returns false if they may be wrong, and are to be asked for again. */
  public synchronized boolean read(byte[] target, int offset, int length) {
    int done = 0;
    while (length - done > bytes.remaining()) {
      int rest = bytes.remaining();
      bytes.get(target, offset + done, rest);
      done += rest;
      toNextPlace.accept(bytes);
    }
    bytes.get(target, offset + done, length - done);
    return lease == null ? !lapsed : Lease.isSure(lease.askedAt());
  }

  /** Copies what is unread out of the owner's memory, which the owner can then use again. */
  synchronized void moveOut() {
    if (lease != null) {
      bytes = memoryFor(reply, lease.buffer()).put(bytes).flip();
      lapsed = !Lease.isSure(lease.askedAt());
      endLease();
    }
  }

  /** Says that nothing more will be read. */
  public synchronized void endLease() {
    if (lease != null) {
      lease.end();
      lease = null;
    }
  }
}
