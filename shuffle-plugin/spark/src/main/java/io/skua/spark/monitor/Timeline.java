package io.skua.spark.monitor;

import java.util.ArrayList;
import java.util.List;

/** What was counted when. Steps double in length as time goes on, so its size is bounded. */
public final class Timeline {
  /** Each step holds what the counters gained during it. */
  public record View(long startMillis, long stepMillis, List<Readings> steps) {}

  static final int MAX_STEPS = 120;

  private final long startMillis;
  private long stepMillis = 2000;
  private List<Readings> steps = new ArrayList<>();

  Timeline(long startMillis) {
    this.startMillis = startMillis;
  }

  void add(long nowMillis, Readings gain) {
    int step = extendTo(nowMillis);
    steps.set(step, steps.get(step).plus(gain));
  }

  View view() {
    return new View(startMillis, stepMillis, List.copyOf(steps));
  }

  private int extendTo(long nowMillis) {
    // The clock may be set back.
    long elapsed = Math.max(0, nowMillis - startMillis);
    while (elapsed / stepMillis >= MAX_STEPS) {
      List<Readings> halved = new ArrayList<>();
      for (int i = 0; i < steps.size(); i += 2) {
        halved.add(steps.get(i).plus(i + 1 < steps.size() ? steps.get(i + 1) : Readings.ZERO));
      }
      steps = halved;
      stepMillis *= 2;
    }
    int step = (int) (elapsed / stepMillis);
    while (steps.size() <= step) {
      steps.add(Readings.ZERO);
    }
    return step;
  }
}
