package io.skua.transport.peer;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Where one rung of the ladder to one peer stands. Each event is a pure function, which gives the
 * next standing. Times are nanoseconds of the peer's clock.
 *
 * @param since when the rung last opened or failed
 * @param pauseNanos how long it rests after its last failure, or 0 if it has worked since then
 * @param carried whether its present link has carried real bytes, which a handshake does not show
 * @param reason why it is not in use, or empty
 */
record Standing(Phase phase, long since, long pauseNanos, boolean carried, String reason) {
  enum Phase {
    /** It should be opened, and is worth waiting for. */
    UNTRIED,
    /** It is being opened, and tasks wait for that. */
    AWAITED,
    /** It is being opened in the background, while tasks use a lower rung. */
    PROBING,
    UP,
    /** It failed, and rests until it is probed again. */
    DOWN,
    /** The two processes cannot have it. */
    RULED_OUT
  }

  static final Standing FRESH = new Standing(Phase.UNTRIED, 0, 0, false, "");

  private static final long FIRST_PAUSE_NANOS = SECONDS.toNanos(1);
  private static final long LONGEST_PAUSE_NANOS = SECONDS.toNanos(60);

  /** A link that has lasted this long was sound, whether or not it was used. */
  private static final long SOUND_NANOS = SECONDS.toNanos(5);

  boolean isDue(long now) {
    return phase == Phase.UNTRIED || (phase == Phase.DOWN && now - since >= pauseNanos);
  }

  boolean isOpening() {
    return phase == Phase.AWAITED || phase == Phase.PROBING;
  }

  /** Only a first attempt holds tasks up, unless they would fail without this rung. */
  Standing opening(boolean needed) {
    return in(needed || phase == Phase.UNTRIED ? Phase.AWAITED : Phase.PROBING, reason);
  }

  /** The attempt has used up the tasks' patience. */
  Standing late(String why) {
    return phase == Phase.AWAITED ? in(Phase.PROBING, why) : this;
  }

  Standing opened(long now) {
    return new Standing(Phase.UP, now, pauseNanos, false, "");
  }

  Standing delivered() {
    return carried ? this : new Standing(phase, since, 0, true, reason);
  }

  /**
   * Its link broke. A sound one is simply opened again, since the cause may be an idle spell or a
   * pause of this process.
   */
  Standing lost(long now, String why) {
    return carried || now - since >= SOUND_NANOS ? in(Phase.UNTRIED, why) : failed(now, why);
  }

  /** It could not be opened, or it stalled. The pause doubles until real bytes have moved. */
  Standing failed(long now, String why) {
    long pause = Math.max(FIRST_PAUSE_NANOS, Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS));
    return new Standing(Phase.DOWN, now, pause, false, why);
  }

  Standing ruledOut(String why) {
    return in(Phase.RULED_OUT, why);
  }

  /** There is a new connection, which may be to a new process. */
  Standing reconnected() {
    return phase == Phase.RULED_OUT ? FRESH : this;
  }

  /** Ends its rest. */
  Standing rested() {
    return phase == Phase.DOWN ? new Standing(phase, since, 0, false, reason) : this;
  }

  private Standing in(Phase next, String why) {
    return new Standing(next, since, pauseNanos, false, why);
  }
}
