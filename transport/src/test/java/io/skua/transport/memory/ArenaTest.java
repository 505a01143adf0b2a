package io.skua.transport.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

final class ArenaTest {
  private static final int CAPACITY = 1 << 20;

  @Property(seed = "1", tries = 100)
  void loansNeverOverlapAndAllComesBackInOnePiece(@ForAll long seed) {
    Random random = new Random(seed);
    try (Arena arena = new Arena(CAPACITY)) {
      List<Region> lent = new ArrayList<>();
      for (int step = 0; step < 100; step++) {
        int size = 1 + random.nextInt(CAPACITY / 8);
        int action = lent.isEmpty() ? 0 : random.nextInt(4);
        if (action < 2) {
          Region region = arena.allocate(size, random.nextInt(CAPACITY / 4));
          if (region != null) {
            assertThat(region.length()).isGreaterThanOrEqualTo(size);
            assertThat(region.offset() + region.length()).isLessThanOrEqualTo(CAPACITY);
            assertThat(lent).noneMatch(other -> overlap(region, other));
            lent.add(region);
          }
        } else if (action == 2) {
          Region region = lent.remove(random.nextInt(lent.size()));
          Region kept = arena.shrink(region, size);
          assertThat(kept.address()).isEqualTo(region.address());
          assertThat(kept.length()).isBetween(Math.min(size, region.length()), region.length());
          lent.add(kept);
        } else {
          arena.release(lent.remove(random.nextInt(lent.size())));
        }
        assertThat(arena.used()).isEqualTo(lent.stream().mapToLong(Region::length).sum());
      }
      lent.forEach(arena::release);
      Region whole = arena.allocate(CAPACITY, CAPACITY);
      assertThat(whole).isNotNull();
      arena.release(whole);
    }
  }

  private static boolean overlap(Region a, Region b) {
    return a.address() < b.address() + b.length() && b.address() < a.address() + a.length();
  }

  @Test
  void isFullOnceTheSystemRefusesASlab() {
    int slabBytes = 64 << 20;
    AtomicInteger asked = new AtomicInteger();
    Arena.Slabs onlyOne =
        size -> {
          if (asked.incrementAndGet() > 1) {
            throw new IOException("Native memory is not available");
          }
          return Slab.onHost(size);
        };
    try (Arena arena = new Arena(4L * slabBytes, onlyOne)) {
      Region all = arena.allocate(slabBytes, slabBytes);

      assertThat(arena.allocate(1, 1)).isNull();
      assertThat(arena.allocate(1, 1)).isNull();
      assertThat(asked).hasValue(2);
      assertThat(arena.capacity()).isEqualTo(slabBytes);
      arena.release(all);
    }
  }

  @Test
  void growsBySlabsUpToItsBudgetAndNeverJoinsThem() {
    try (Arena arena = new Arena(100 << 20)) {
      Region first = arena.allocate(1, 100 << 20);
      Region second = arena.allocate(1, 100 << 20);
      assertThat(first.length() + second.length()).isEqualTo(100 << 20);
      assertThat(arena.allocate(1, 1)).isNull();
      arena.release(first);
      arena.release(second);
      assertThat(arena.allocate(first.length() + 1, 0)).isNull();
    }
  }

  @Test
  void thePreferredSizeMayBeAsLargeAsAnInt() {
    try (Arena arena = new Arena(CAPACITY)) {
      Region all = arena.allocate(1, Integer.MAX_VALUE);
      assertThat(all.length()).isEqualTo(CAPACITY);
      assertThat(arena.used()).isEqualTo(CAPACITY);
      arena.release(all);
    }
  }

  @Test
  void anEmptyBudgetLendsNothingEvenForNoBytes() {
    try (Arena arena = new Arena(0)) {
      assertThat(arena.allocate(0, 10)).isNull();
    }
  }

  @Test
  void aLoanOutlivesTheClose() {
    Arena arena = new Arena(128 << 20);
    Region region = arena.allocate(8, 8);
    region.view().putLong(42);
    arena.close();
    assertThat(arena.allocate(8, 8)).isNull();
    assertThat(region.view().getLong()).isEqualTo(42);
    arena.release(region);
  }
}
