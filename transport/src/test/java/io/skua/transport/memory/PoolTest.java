package io.skua.transport.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

final class PoolTest {
  private static final int GRAIN = 4096;

  private static Pool pool(int grains) {
    return new Pool(grains * GRAIN, Runnable::run);
  }

  @Property(seed = "1", tries = 100)
  void noByteHasTwoHoldersAndWaitersAreServedInTurn(
      @ForAll long seed, @ForAll @IntRange(min = 4, max = 12) int grains) {
    Random random = new Random(seed);
    List<Pool.Loan> held = new ArrayList<>();
    List<CompletableFuture<Pool.Loan>> waiting = new ArrayList<>();
    try (Pool pool = pool(grains)) {
      for (int step = 0; step < 100; step++) {
        int action = held.isEmpty() ? 0 : random.nextInt(20);
        if (action < 10) {
          waiting.add(pool.lend(1 + random.nextInt(4 * GRAIN)));
        } else if (action == 10) {
          held.get(0).keep(1);
        } else {
          held.remove(random.nextInt(held.size())).end();
        }
        while (!waiting.isEmpty() && waiting.get(0).isDone()) {
          Region fresh = waiting.get(0).join().region();
          assertThat(held).noneMatch(other -> overlap(other.region(), fresh));
          held.add(waiting.remove(0).join());
        }
        assertThat(waiting).noneMatch(CompletableFuture::isDone);
        assertThat(held.isEmpty() && !waiting.isEmpty()).as("waits for nobody").isFalse();
        assertThat(pool.lent()).isEqualTo(held.size());
      }
    }
  }

  private static boolean overlap(Region one, Region other) {
    return one.offset() < other.offset() + other.length()
        && other.offset() < one.offset() + one.length();
  }

  @Test
  void aLoanTakesWhatItNeedsOrWhatIsLeft() {
    try (Pool pool = pool(4)) {
      assertThat(pool.tryLend(1, GRAIN).region().length()).isEqualTo(GRAIN);
      assertThat(pool.tryLend(GRAIN, 9 * GRAIN).region().length()).isEqualTo(3 * GRAIN);
      assertThat(pool.tryLend(1, 1)).isNull();
    }
  }

  @Test
  void aWaiterThatGaveUpIsPassedOver() {
    try (Pool pool = pool(1)) {
      Pool.Loan only = pool.lend(GRAIN).join();
      pool.lend(GRAIN).cancel(false);
      CompletableFuture<Pool.Loan> next = pool.lend(GRAIN);
      only.end();
      assertThat(next).isCompleted();
    }
  }

  @Test
  void aSecondEndIsAnError() {
    try (Pool pool = pool(2)) {
      Pool.Loan loan = pool.lend(1).join();
      loan.end();
      assertThatThrownBy(loan::end).isInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void aBufferThatMayStillBeWrittenToIsNotLentUntilItIsSafe() {
    try (Pool pool = pool(1)) {
      CompletableFuture<Void> safe = new CompletableFuture<>();
      pool.lend(GRAIN).join().endAfter(new StillInUse("late", new IOException(), safe));
      assertThat(List.of(pool.lent(), pool.retired())).containsExactly(0, 1);
      assertThat(pool.isHalfRetired()).isTrue();
      assertThat(pool.tryLend(1, 1)).isNull();

      safe.complete(null);

      assertThat(pool.retired()).isZero();
      assertThat(pool.tryLend(1, 1)).isNotNull();
    }
  }

  @Test
  void aSlabThatWasReplacedGoesWithItsLastBuffer() throws IOException {
    try (Pool pool = pool(1)) {
      Pool.Loan old = pool.lend(GRAIN).join();
      Slab fresh = Device.host().allocate(GRAIN);
      pool.moveTo(fresh);
      assertThat(pool.lend(GRAIN).join().region().slab()).isSameAs(fresh);
      assertThat(old.region().view().put((byte) 1).position()).isOne();

      old.end();

      assertThat(old.region().slab().tryRetain()).isFalse();
    }
  }

  @Test
  void closingFailsTheWaitersAndStillTakesBuffersBack() {
    Pool pool = pool(1);
    Pool.Loan loan = pool.lend(GRAIN).join();
    CompletableFuture<Pool.Loan> waiter = pool.lend(GRAIN);
    pool.close();
    assertThat(waiter).isCompletedExceptionally();
    loan.end();
    assertThat(pool.lent()).isZero();
    assertThat(pool.lend(1)).isCompletedExceptionally();
  }
}
