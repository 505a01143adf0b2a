package io.skua.spark.frame;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;

/** Marks a shuffle that Spark's own writer writes, and whose blocks travel by Skua's paths. */
public final class SparkFormatHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
  private static final long serialVersionUID = 1L;

  private final ShuffleHandle sparks;

  public SparkFormatHandle(ShuffleHandle sparks, ShuffleDependency<K, V, C> dependency) {
    super(sparks.shuffleId(), dependency);
    this.sparks = sparks;
  }

  /** The handle by which Spark chooses among its writers. */
  public ShuffleHandle sparks() {
    return sparks;
  }
}
