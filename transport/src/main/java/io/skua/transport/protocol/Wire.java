package io.skua.transport.protocol;

/** The protocol's version, and the limits past which a message is refused unread. */
public final class Wire {
  /** The oldest and the newest version that this release speaks. */
  public static final int MIN_VERSION = 1;

  public static final int MAX_VERSION = 1;

  /** Until a peer has proved itself, it can make us buffer no more than this. */
  public static final int MAX_HANDSHAKE_BYTES = 16 << 10;

  public static final int MAX_MESSAGE_BYTES = 1 << 20;
  public static final int MAX_BLOCKS = 4096;

  /** Only a direct transfer can be larger than a buffer. */
  public static final int MAX_TRANSFER_BYTES = 128 << 20;

  /**
   * An owner serves this many transfers for one client at once, so asking for more gains nothing.
   */
  public static final int WINDOW = 4;

  /** Longer text is cut before it is sent. */
  static final int MAX_TEXT_CHARS = 1000;

  private Wire() {}
}
