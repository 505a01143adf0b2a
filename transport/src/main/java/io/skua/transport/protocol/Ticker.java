package io.skua.transport.protocol;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import java.time.Duration;
import java.util.concurrent.Future;

/**
 * Times a connection's waits in ticks of its event loop. A pause of this process, however long, is
 * one tick, so a peer is never blamed for it. Only the event loop may call it.
 */
public final class Ticker {
  /** What runs at each tick. It returns whether anything is still being waited for. */
  public interface Watch {
    boolean tick();
  }

  private static final long TICK_MILLIS = 250;

  private final Channel channel;
  private final Duration idleLimit;
  private final Watch watch;
  private Future<?> next;
  private boolean ticking;

  /** Closes the channel once nothing has been waited for during {@code idleLimit}. */
  public Ticker(Channel channel, Duration idleLimit, Watch watch) {
    this.channel = channel;
    this.idleLimit = idleLimit;
    this.watch = watch;
    next = closeIfIdle(channel, idleLimit);
    channel.closeFuture().addListener(closed -> next.cancel(false));
  }

  private static Future<?> closeIfIdle(Channel channel, Duration limit) {
    return channel.eventLoop().schedule(() -> channel.close(), limit.toMillis(), MILLISECONDS);
  }

  public static long ticksIn(Duration time) {
    return time.toMillis() / TICK_MILLIS;
  }

  /** Says that a wait has begun. */
  public void start() {
    if (!ticking) {
      next.cancel(false);
      schedule(true);
    }
  }

  private void schedule(boolean waiting) {
    ticking = waiting;
    if (channel.isActive()) {
      next =
          waiting
              ? channel
                  .eventLoop()
                  .schedule(() -> schedule(watch.tick()), TICK_MILLIS, MILLISECONDS)
              : closeIfIdle(channel, idleLimit);
    }
  }
}
