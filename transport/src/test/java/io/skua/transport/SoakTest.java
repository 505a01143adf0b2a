package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.PeerFailedException;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Firewall;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Proxy;
import io.skua.transport.harness.Reading;
import io.skua.transport.harness.Via;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded faults, one to a fetch. A fetch gives right bytes or a failure, and leaks nothing. */
@Tag("slow")
final class SoakTest {
  private static final int FAULTS = 500;
  private static final long SEED = Long.getLong("skua.test.seed", 1);
  private static final List<Proxy.Fault> KINDS =
      List.of(Proxy.Fault.CUT, Proxy.Fault.FLIP, Proxy.Fault.REPEAT);

  /** So many buffers' worth that any link's messages, in either direction, outlast the fault. */
  private static final int MIN_BYTES = 8 * Node.BUFFER_BYTES;

  /** A fault that only a deadline reveals costs seconds, so these are few. */
  private static final int SILENCE_EVERY = 30;

  private final Random random = new Random(SEED);
  private final Map<Via, Node> readers = new EnumMap<>(Via.class);
  private final Map<String, Integer> outcomes = new HashMap<>();

  private int silences;

  @AfterEach
  void closeReaders() {
    readers.values().forEach(Node::close);
  }

  @Test
  void everyResultIsRightAndEveryPoolIsWhole() throws Exception {
    try (Owner owner = new Owner(Via.GET)) {
      for (int round = 0; round < FAULTS; round++) {
        Via via = List.of(Via.values()).get(random.nextInt(Via.values().length));
        try (Proxy wire = new Proxy(owner.port())) {
          if (round % SILENCE_EVERY == 0) {
            injectSilence(via, wire, owner);
          } else {
            injectOne(via, wire);
          }
        } catch (AssertionError e) {
          throw new AssertionError("in round %d of seed %d, by %s".formatted(round, SEED, via), e);
        }
        owner.awaitNothingHeld();
      }
    }
    System.out.println(outcomes);
    assertThat(outcomes)
        .containsKeys(
            "GET finished",
            "PUT finished",
            "TCP finished",
            "STALL",
            "DROP",
            "STOP",
            "KILL",
            "READER",
            "FIREWALL");
  }

  private void injectSilence(Via via, Proxy wire, Owner owner) throws Exception {
    String kind =
        List.of("STALL", "DROP", "STOP", "KILL", "READER", "FIREWALL").get(silences++ % 6);
    outcomes.merge(kind, 1, Integer::sum);
    if (kind.equals("READER")) {
      stopAReader(via, owner);
    } else if (kind.equals("FIREWALL")) {
      dropPackets(via);
    } else {
      silenceTheOwner(kind, via, wire, owner);
    }
  }

  private void stopAReader(Via via, Owner owner) throws Exception {
    try (Owner stopped = new Owner(via);
        Node other = new Node(via, Node.PATIENT)) {
      stopped.begin(owner.port(), 3 * MIN_BYTES);
      stopped.signal("STOP");
      try {
        other.readAll(other.peer(owner.port()), Content.blocks(random.nextInt(2), MIN_BYTES));
        assertThat(other.takeBytesByPath()).containsOnlyKeys(via.path());
      } finally {
        stopped.signal("CONT");
      }
      assertThat(stopped.finish()).startsWith(3 * MIN_BYTES + " [" + via.path() + "]");
    }
  }

  private void dropPackets(Via via) throws Exception {
    try (Firewall wall = new Firewall();
        Node reader = Node.withDefaultPatience(via, Node.PATIENT);
        Reading reading =
            reader.fetch(
                List.of(
                    reader.sourceWithStock(reader.peer(wall.port()), Content.blocks(0, MIN_BYTES))),
                true)) {
      reading.finish();
      assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(TransferPath.STOCK, (long) MIN_BYTES));
    }
  }

  private void silenceTheOwner(String kind, Via via, Proxy wire, Owner owner) throws Exception {
    try (Node reader = Node.started(via, Duration.ofSeconds(2));
        Owner doomed = kind.equals("KILL") ? new Owner(via) : null) {
      wire.retarget((doomed == null ? owner : doomed).port());
      Peer peer = reader.peer(wire.port());
      reader.awaitPath(peer, via.path());
      try (Reading reading = reader.fetch(peer, Content.blocks(random.nextInt(2), 3 * MIN_BYTES))) {
        reading.step();
        switch (kind) {
          case "STOP" -> owner.signal("STOP");
          case "KILL" -> doomed.kill();
          default -> wire.arm(Proxy.Fault.valueOf(kind), random.nextBoolean(), random.nextInt(300));
        }
        assertThat(reading.finish()).isEqualTo(3 * MIN_BYTES);
        assertThat(kind).as("a fault that a new connection gets around").isIn("STALL", "DROP");
        assertThat(wire.connections()).isGreaterThan(1);
      } catch (PeerFailedException e) {
        assertThat(peer.status().path()).isEqualTo(TransferPath.STOCK);
      } finally {
        owner.signal("CONT");
      }
      assertThat(wire.hasFired()).isTrue();
      reader.awaitNothingHeld();
    }
  }

  private void injectOne(Via via, Proxy wire) throws IOException {
    Node reader = readers.computeIfAbsent(via, any -> new Node(via, Node.PATIENT));
    // A new ladder has no back-off to wait for.
    Peer peer = reader.peer(wire.port());
    reader.awaitPath(peer, via.path());
    int[] sizes = {
      random.nextInt(9000), MIN_BYTES + random.nextInt(4) * 33_333, random.nextInt(9000)
    };
    boolean toReader = random.nextBoolean();
    int reach = via == Via.TCP && toReader ? MIN_BYTES : 300;
    long connections = wire.connections();
    wire.arm(KINDS.get(random.nextInt(KINDS.size())), toReader, random.nextInt(reach));
    try (Reading reading = reader.fetch(peer, Content.blocks(random.nextInt(4), sizes))) {
      long bytes = reading.finish();
      Map<TransferPath, Long> carried = reader.takeBytesByPath();
      assertThat(bytes).isEqualTo(IntStream.of(sizes).sum());
      assertThat(carried.values().stream().mapToLong(count -> count).sum()).isEqualTo(bytes);
      if (via != Via.PUT) {
        assertThat(carried).as("one broken connection costs no rung").containsOnlyKeys(via.path());
      }
    }
    assertThat(wire.hasFired()).isTrue();
    // Damage to the very last message is noticed only by the owner, which then hangs up.
    Node.eventually().until(() -> wire.connections() > connections || peer.isDisconnected());
    outcomes.merge(via + " finished", 1, Integer::sum);
    reader.awaitNothingHeld();
    // Failed puts cost buffers for good, and a reader that has lost half of them keeps to TCP.
    if (via == Via.PUT && reader.buffersRetired() > 1) {
      readers.remove(via).close();
    }
  }
}
