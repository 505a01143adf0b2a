package io.skua.transport.peer;

import io.skua.transport.config.TransferPath;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongConsumer;

/** Which path the bytes took. */
public final class Counters {
  private final Map<TransferPath, LongAdder> bytes = new EnumMap<>(TransferPath.class);
  private final LongAdder fallbacks = new LongAdder();
  private final LongConsumer latencyNanos;

  public Counters() {
    this(nanos -> {});
  }

  /** The listener hears how long each transfer took, on a thread that it must not hold up. */
  public Counters(LongConsumer latencyNanos) {
    this.latencyNanos = latencyNanos;
    for (TransferPath path : TransferPath.values()) {
      bytes.put(path, new LongAdder());
    }
  }

  public LongAdder bytes(TransferPath path) {
    return Objects.requireNonNull(bytes.get(path));
  }

  /** How often a peer has moved down the ladder, or started below the top. */
  public LongAdder fallbacks() {
    return fallbacks;
  }

  public void addLatency(long nanos) {
    latencyNanos.accept(nanos);
  }
}
