package io.skua.spark.store;

/** A limit on something that would otherwise be held without bound. */
public final class Budget {
  private long left;

  public Budget(long limit) {
    left = limit;
  }

  public synchronized boolean tryTake(long amount) {
    boolean enough = amount <= left;
    left -= enough ? amount : 0;
    return enough;
  }

  public synchronized void giveBack(long amount) {
    left += amount;
  }
}
