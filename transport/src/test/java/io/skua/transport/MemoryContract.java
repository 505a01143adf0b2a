package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Proxy;
import io.skua.transport.harness.Via;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.protocol.Wire;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.opentest4j.TestAbortedException;

/** What a fetch into the reader's own memory must do, between two processes, for any kind of it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class MemoryContract {
  private final MemoryKind kind;
  private final Via via;
  @AutoClose private Owner owner;
  @AutoClose private Owner reader;
  @AutoClose private Proxy wire;
  private TestAbortedException absent;

  MemoryContract(MemoryKind kind, Via via) {
    this.kind = kind;
    this.via = via;
  }

  /** What both processes start with. It may skip the tests. */
  abstract Map<String, String> environment() throws Exception;

  abstract boolean expectsDirect();

  @BeforeAll
  void connect() throws Exception {
    Map<String, String> environment;
    try {
      environment = environment();
    } catch (TestAbortedException e) {
      absent = e;
      return;
    }
    owner = Owner.on(kind, via, environment);
    reader = Owner.on(kind, via, environment);
    wire = new Proxy(owner.port());
    reader.place(wire.port(), 1);
  }

  /** Skipped one by one, since a class that is skipped whole is not reported. */
  @BeforeEach
  void skipIfAbsent() {
    if (absent != null) {
      abort(absent.getMessage());
    }
  }

  @AfterEach
  void nothingLeaked() {
    if (absent == null) {
      reader.awaitNothingHeld();
      owner.awaitNothingHeld();
    }
  }

  private void assertPlaces(int... sizes) throws Exception {
    long bytes = IntStream.of(sizes).asLongStream().sum();
    assertThat(reader.place(wire.port(), sizes))
        .startsWith(
            "%s {%s=%d}".formatted(expectsDirect() ? "direct" : "staged", via.path(), bytes));
  }

  static Stream<Arguments> shapes() {
    int buffer = Node.BUFFER_BYTES;
    return Stream.of(
        arguments("one byte", new int[] {1}),
        arguments("empty among others", new int[] {0, 5, 0, 0, 70_000, 0}),
        arguments("around 16 KiB", new int[] {16_383, 16_384, 16_385}),
        arguments("around a buffer", new int[] {buffer, 0, buffer - 1, 2, buffer + 1}),
        arguments("more than the pool", new int[] {3, 20 * buffer + 17, 3}),
        arguments("more than a direct transfer", new int[] {9, Wire.MAX_TRANSFER_BYTES + 5, 9}),
        arguments(
            "more than a request names",
            IntStream.range(0, 2 * Wire.MAX_BLOCKS + 9).map(i -> i % 7).toArray()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("shapes")
  void placesEveryByteAndNoOther(String shape, int[] sizes) throws Exception {
    assertPlaces(sizes);
  }

  @Test
  void usesTheConnectionForTheBytesOnlyOnTcp() throws Exception {
    int bytes = 8 * Node.BUFFER_BYTES;
    wire.takeBytesToReader();

    assertPlaces(bytes);

    assertThat(wire.takeBytesToReader() - (via == Via.TCP ? bytes : 0)).isBetween(1L, bytes / 50L);
  }

  @Test
  void namesAMissingBlockAndKeepsItsRung() throws Exception {
    assertThat(reader.place(wire.port(), -5)).startsWith("failed").contains("no such output");
    assertThat(reader.place(wire.port(), 5, -5)).startsWith("failed").contains("no such output");

    assertPlaces(5);
  }
}
