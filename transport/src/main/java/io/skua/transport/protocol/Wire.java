package io.skua.transport.protocol;

import java.time.Duration;

/** The protocol's version, and the limits past which a message is refused unread. */
public final class Wire {
  /** Peers of different versions refuse each other. */
  public static final int VERSION = 2;

  /** Until a peer has proved itself, it can make us buffer no more than this. */
  public static final int MAX_HANDSHAKE_BYTES = 16 << 10;

  public static final int MAX_MESSAGE_BYTES = 1 << 20;
  public static final int MAX_BLOCKS = 4096;

  /** Only a direct transfer is larger than a piece of the pools. */
  public static final int MAX_TRANSFER_BYTES = 128 << 20;

  /**
   * An owner keeps a piece in its staging memory for this long, however many others wait for it.
   */
  public static final Duration SURE_LEASE = Duration.ofMillis(750);

  /** Longer text is cut before it is sent. */
  static final int MAX_TEXT_CHARS = 1000;

  private Wire() {}
}
