package io.skua.blocks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.skua.transport.block.Item;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The public API's own rules, on host memory. */
final class ExchangeTest {
  private static final byte[] SECRET = {1};

  @AutoClose private static Exchange owner;
  @AutoClose private static Exchange reader;
  private static Buffer source;
  private static Buffer target;

  @BeforeAll
  static void open() throws IOException {
    owner = Exchange.builder(SECRET).memory(" Host ", 0).open();
    reader = Exchange.builder(SECRET).open();
    source = owner.allocate(10);
    source.write(0, UTF_8.encode("0123456789"));
    target = reader.allocate(10);
  }

  private static Route fetch(Block... blocks) throws IOException {
    return reader.fetch(owner.address(), List.of(blocks), target, 1);
  }

  @Test
  void fetchesIntoMemoryThatTheCallerOwnsAndLeavesItAllocated() throws IOException {
    Slab mine = Device.host().allocate(6);
    try (Exchange guest = Exchange.builder(SECRET).open()) {
      List<Block> blocks = List.of(owner.publish(source, 7, 3), owner.publish(source, 0, 2));

      Route route = guest.fetch(owner.address(), blocks, guest.register(mine.address(), 6), 1);

      assertThat(route).extracting(Route::direct, Route::path).containsExactly(true, "shm");
    }
    assertThat(UTF_8.decode(mine.bytes().slice(1, 5)).toString()).isEqualTo("78901");
    mine.release();
  }

  @Test
  void copiesItsOwnBlocksWithoutAConnection() throws IOException {
    Buffer own = owner.allocate(5);
    Block block = owner.publish(source, 7, 3);
    List<Block> blocks = List.of(block, owner.publish(source, 0, 2));

    Route route = owner.fetch(owner.address(), blocks, own, 0);

    ByteBuffer copy = ByteBuffer.allocate(5);
    own.read(0, copy);
    assertThat(UTF_8.decode(copy.flip()).toString()).isEqualTo("78901");
    assertThat(route).extracting(Route::direct, Route::path).containsExactly(true, "local");
    assertThatThrownBy(
            () -> owner.fetch(owner.address(), List.of(new Block(block.id(), 2)), own, 0))
        .hasMessageContaining("has 3 bytes, not 2");
    assertThat(owner.withdraw(block)).succeedsWithin(Duration.ofMinutes(1));
    assertThatThrownBy(() -> owner.fetch(owner.address(), blocks, own, 0))
        .hasMessageContaining("is not published");
  }

  @Test
  void anEmptyBlockMovesNothing() throws IOException {
    assertThat(fetch(owner.publish(source, 10, 0)).path()).isEqualTo("local");
  }

  @Test
  void refusesAWithdrawnBlockAndAWrongLength() throws IOException {
    Block block = owner.publish(source, 0, 4);

    assertThatThrownBy(() -> fetch(new Block(block.id(), 3)))
        .hasMessageContaining("has 4 bytes, not 3");
    assertThatThrownBy(() -> fetch(new Block(block.id(), 5)))
        .hasMessageContaining("has 4 bytes, not 5");
    assertThat(owner.withdraw(block)).succeedsWithin(Duration.ofMinutes(1));
    assertThatThrownBy(() -> fetch(block)).hasMessageContaining("is not published");
    assertThat(target.isLost()).isFalse();
  }

  @Test
  void aWithdrawalWaitsForTheTransfersThatAreReading() throws IOException {
    Catalog catalog = new Catalog(MemoryKind.HOST);
    Slab slab = Device.host().allocate(1);
    Block block = catalog.publish(new Region(slab, 0, 1));
    Item reading = catalog.open(0, block.id());

    CompletableFuture<Void> withdrawn = catalog.withdraw(block.id());

    assertThatThrownBy(() -> catalog.open(0, block.id())).isInstanceOf(IOException.class);
    assertThat(withdrawn.copy()).failsWithin(Duration.ofMillis(100));
    reading.release();
    assertThat(withdrawn).succeedsWithin(Duration.ofMinutes(1));
    slab.release();
  }

  @Test
  void aStrangerGetsNothingAndAClosedExchangeTouchesNoMemory() throws IOException {
    Buffer freed;
    try (Exchange stranger = Exchange.builder(new byte[] {2}).open()) {
      freed = stranger.allocate(4);
      List<Block> blocks = List.of(owner.publish(source, 0, 4));

      assertThatThrownBy(() -> stranger.fetch(owner.address(), blocks, freed, 0))
          .hasMessageContaining("another secret");
    }
    assertThatThrownBy(() -> freed.read(0, ByteBuffer.allocate(1))).hasMessageContaining("closed");
  }

  @Test
  void refusesMistakes() {
    assertThatThrownBy(() -> fetch(new Block(1, 10))).isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(
            () ->
                fetch(
                    new Block(1, Integer.MAX_VALUE),
                    new Block(2, Integer.MAX_VALUE),
                    new Block(3, 3)))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> owner.publish(source, -1, 2))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatIllegalArgumentException().isThrownBy(() -> owner.publish(target, 0, 1));
    assertThatIllegalArgumentException().isThrownBy(() -> owner.allocate(0));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Exchange.builder(SECRET).memory("gpu", 0))
        .withMessageContaining("host, cuda or rocm");
    assertThatThrownBy(() -> Exchange.builder(SECRET).memory("cuda", 999).open())
        .hasMessageMatching("cuda memory is not available: no (driver|device).*");
  }
}
