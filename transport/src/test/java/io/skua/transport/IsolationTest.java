package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Source;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Firewall;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Proxy;
import io.skua.transport.harness.RawPeer;
import io.skua.transport.harness.Reading;
import io.skua.transport.harness.Via;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Attached;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What one peer's trouble may cost the others, and the tasks that do not need it: nothing. The
 * nodes' deadlines are an hour away, so a wait for one would run into the test's own limit.
 */
@Timeout(120)
final class IsolationTest {
  private static final Duration NEVER = Duration.ofHours(1);
  private static final int BYTES = 24 * Node.BUFFER_BYTES;
  private static final int TASKS = 16;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  @AutoClose("shutdownNow")
  private final ExecutorService tasks = Executors.newCachedThreadPool();

  private <T extends AutoCloseable> T open(T resource) {
    opened.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  /** It continues when the test ends, if not before. */
  private void stop(Owner owner) throws Exception {
    owner.signal("STOP");
    open((AutoCloseable) () -> owner.signal("CONT"));
  }

  private static Owner owner(Via via) throws IOException {
    return new Owner(via, NEVER, Map.of());
  }

  private static long readAll(Node reader, List<Source> sources) throws IOException {
    try (Reading reading = reader.fetch(sources, true)) {
      return reading.finish();
    }
  }

  @Test
  void peersBehindAFirewallAreLeftToTheEngineTogetherAndOneThatIsOpenIsNot() throws Exception {
    Node reader = open(Node.withDefaultPatience(Via.TCP, NEVER));
    Firewall wall = open(new Firewall());
    List<Source> sources = new ArrayList<>();
    // One after another, or a few at a time, these would outlast the test.
    for (int i = 0; i < 500; i++) {
      sources.add(
          reader.sourceWithStock(reader.peer(wall.port()), Content.blocks(Content.STAGED, 10)));
    }
    Peer open = reader.peer(open(new Node(Via.TCP, NEVER)).listen());
    sources.add(reader.sourceWithStock(open, Content.blocks(Content.STAGED, 77)));

    readAll(reader, sources);

    assertThat(reader.takeBytesByPath())
        .isEqualTo(Map.of(TransferPath.STOCK, 5000L, TransferPath.TCP, 77L));
    Peer walled = sources.get(0).peer();
    assertThat(walled.status().reason()).contains("port " + wall.port(), "firewall");
    assertThat(walled.choose()).as("what the next task is told").isInstanceOf(Peer.Leave.class);
  }

  @Test
  void aUcxThatNeverAnswersIsNotWaitedForAndIsTakenOnceItDoes() throws Exception {
    Owner owner = open(owner(Via.GET));
    Node reader = open(Node.withDefaultPatience(Via.GET, Duration.ofSeconds(30)));
    Peer peer = reader.peer(owner.port());
    CompletableFuture<Void> thaw = reader.freezeUcx();
    try {
      reader.readAll(peer, Content.blocks(Content.STAGED, BYTES));
      assertThat(reader.takeBytesByPath()).containsOnlyKeys(TransferPath.TCP);
      assertThat(peer.status().reason()).contains("still being tried");
    } finally {
      thaw.complete(null);
    }
    reader.awaitPath(peer, Via.GET.path());
  }

  @ParameterizedTest
  @EnumSource
  void tasksThatWaitForAStoppedPeerDoNotHoldUpThoseThatReadFromAnother(Via via) throws Exception {
    Owner stopped = open(owner(via));
    Owner healthy = open(owner(via));
    Node reader = open(new Node(via, NEVER));
    Peer peer = reader.peer(stopped.port());
    List<Reading> stuck = new ArrayList<>();
    reader.awaitPath(peer, via.path());
    stop(stopped);
    for (int i = 0; i < 3; i++) {
      stuck.add(open(reader.fetch(peer, Content.blocks(Content.ARENA, BYTES))));
    }
    List<Future<Long>> waiting = stuck.stream().map(each -> tasks.submit(each::finish)).toList();

    reader.readAll(reader.peer(healthy.port()), Content.blocks(Content.ARENA, BYTES));

    assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(via.path(), (long) BYTES));
    assertThat(waiting).noneMatch(Future::isDone);
    stopped.signal("CONT");
    for (Future<Long> task : waiting) {
      assertThat(task.get()).isEqualTo(BYTES);
    }
  }

  /** These readers never take what they asked for, and are more than the owner has room for. */
  @ParameterizedTest
  @EnumSource(names = {"GET", "TCP"})
  void readersThatStandStillDoNotHoldTheOwnersStagingMemory(Via via) throws Exception {
    Node owner = open(new Node(via, NEVER));
    int port = owner.listen();
    for (int i = 0; i < 2 * Node.STAGING_BUFFERS; i++) {
      RawPeer still = open(RawPeer.admitted(port));
      if (via == Via.GET) {
        still.send(new Attach(0, owner.capabilities().toMap(), new byte[0]));
        assertThat(((Attached) still.receive()).workerAddress()).isNotEmpty();
      }
      Delivery delivery = via == Via.GET ? Delivery.LEASE : Delivery.STREAM;
      BlockList block = Content.blocks(Content.STAGED, Node.BUFFER_BYTES);
      // More than the kernel's buffers take.
      for (int id = 1; id <= 64; id++) {
        still.send(
            new Request(id, delivery, Care.CHECKSUM, block, 0, Node.BUFFER_BYTES, List.of()));
      }
    }
    Node.eventually().until(() -> owner.buffersInUse() == Node.STAGING_BUFFERS);
    Node reader = open(new Node(via, NEVER));

    reader.readAll(reader.peer(port), Content.blocks(Content.STAGED, BYTES));

    assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(via.path(), (long) BYTES));
  }

  /** Blocks that check themselves have no transfer checksum to show it, and these check nothing. */
  @Test
  void aReaderWhoseLeaseLapsedAsksAgainAndIsGivenNoOtherBytes() throws Exception {
    Node owner = open(new Node(Via.GET, NEVER));
    int port = owner.listen();
    Node slow = open(new Node(Via.GET, NEVER));
    Node other = open(new Node(Via.GET, NEVER));
    Proxy wire = open(new Proxy(port));
    List<Reading> readings = new ArrayList<>();
    List<Peer> peers =
        Stream.generate(() -> slow.peer(wire.port())).limit(2 * Node.STAGING_BUFFERS).toList();
    peers.forEach(peer -> slow.awaitPath(peer, Via.GET.path()));
    Peer crowding = other.peer(port);
    other.awaitPath(crowding, Via.GET.path());
    wire.holdReplies();
    for (Peer peer : peers) {
      readings.add(
          open(
              slow.fetch(
                  List.of(Node.source(peer, Content.blocks(Content.FILE, Node.BUFFER_BYTES / 2))),
                  false)));
    }
    Node.eventually().until(() -> owner.buffersInUse() >= Node.STAGING_BUFFERS);

    other.readAll(crowding, Content.blocks(Content.STAGED, 1, BYTES));
    wire.passReplies();

    for (Reading reading : readings) {
      assertThat(reading.finish()).isEqualTo(Node.BUFFER_BYTES / 2);
    }
    assertThat(slow.takeBytesByPath()).containsOnlyKeys(Via.GET.path());
    assertThat(slow.fallbacks()).isZero();
  }

  /** The pause outlasts the reader's deadlines, and the owner's, which hangs up on it. */
  @ParameterizedTest
  @EnumSource(names = {"GET", "TCP"})
  @Tag("slow")
  void aReaderThatWakesFromALongPauseKeepsItsPath(Via via) throws Exception {
    Duration timeout = Duration.ofSeconds(4);
    Node owner = open(Node.started(via, timeout));
    Owner reader = open(new Owner(via, timeout, Map.of()));
    Proxy wire = open(new Proxy(owner.listen()));
    // So that it is stopped with questions open.
    wire.delay(Duration.ofMillis(50));
    reader.begin(wire.port(), BYTES);
    stop(reader);
    Thread.sleep(timeout.multipliedBy(5).dividedBy(2).toMillis());
    wire.delay(Duration.ZERO);
    reader.signal("CONT");

    assertThat(reader.finish())
        .isEqualTo("%d [%s] %d".formatted(BYTES, via.path(), via == Via.TCP ? 1 : 0));
  }

  @Test
  void aConnectionThatStaysIdleIsClosedAndThenOpenedAgain() throws Exception {
    Proxy wire = open(new Proxy(open(new Node(Via.TCP, NEVER)).listen()));
    Node reader = open(new Node(Via.TCP, Duration.ofMillis(300)));
    Peer peer = reader.peer(wire.port());
    reader.awaitPath(peer, TransferPath.TCP);
    long connections = wire.connections();

    Node.eventually().until(peer::isDisconnected);

    assertThat(peer.choose()).isInstanceOf(Peer.Wait.class);
    reader.awaitPath(peer, TransferPath.TCP);
    assertThat(wire.connections()).isGreaterThan(connections);
  }

  @Test
  void theFirstByteTakesFourRoundTripsFromANewPeerAndOneFromAKnownOne() throws Exception {
    Proxy wire = open(new Proxy(open(new Node(Via.TCP, NEVER)).listen()));
    Node reader = open(new Node(Via.TCP, NEVER));
    Peer peer = reader.peer(wire.port());
    BlockList blocks = Content.blocks(Content.FILE, 50_000, 50_000);

    reader.readAll(peer, blocks);
    // The proxy does not see the kernel's own, which opens the connection.
    assertThat(1 + wire.takeRoundTrips()).isEqualTo(4);
    reader.readAll(peer, blocks);
    assertThat(wire.takeRoundTrips()).isOne();
  }

  /** Each task reads all that the healthy peers have before the stopped one continues. */
  @ParameterizedTest
  @EnumSource(names = {"GET", "TCP"})
  void anExecutorsLoadFlowsAroundAStoppedPeerInBoundedMemory(Via via) throws Exception {
    Owner stopped = open(owner(via));
    Owner healthy = open(owner(via));
    Node reader = open(new Node(via, NEVER));
    List<Peer> peers = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      Proxy wire = open(new Proxy((i == 0 ? stopped : healthy).port()));
      wire.delay(Duration.ofNanos(500_000));
      peers.add(reader.peer(wire.port()));
    }
    reader.awaitPath(peers.get(0), via.path());
    stop(stopped);
    int[] sizes = {3, 140_000, 0, 9000};
    int each = IntStream.of(sizes).sum();
    CountDownLatch onlyTheStoppedIsLeft = new CountDownLatch(TASKS);
    List<Future<Long>> results = new ArrayList<>();
    for (int task = 0; task < TASKS; task++) {
      long group = task % 2 == 0 ? Content.ARENA : Content.FILE;
      List<Source> sources =
          peers.stream().map(peer -> Node.source(peer, Content.blocks(group, sizes))).toList();
      results.add(
          tasks.submit(
              () -> {
                try (Reading reading = reader.fetch(sources, false)) {
                  while (reading.bytes() < 49L * each) {
                    reading.step();
                    // Its part of the budget, and a small piece from each peer that it is reading.
                    assertThat(reading.stream().heldBytes()).isLessThan(6 * Node.BUFFER_BYTES);
                  }
                  onlyTheStoppedIsLeft.countDown();
                  return reading.finish();
                }
              }));
    }

    Node.eventually()
        .until(
            () ->
                onlyTheStoppedIsLeft.getCount() == 0 || results.stream().anyMatch(Future::isDone));
    stopped.signal("CONT");

    for (Future<Long> result : results) {
      assertThat(result.get()).isEqualTo(50L * each);
    }
    assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(via.path(), TASKS * 50L * each));
    reader.awaitNothingHeld();
    healthy.awaitNothingHeld();
  }
}
