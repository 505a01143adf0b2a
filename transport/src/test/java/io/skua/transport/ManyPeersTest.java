package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.PeerFailedException;
import io.skua.transport.fetch.Source;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Reading;
import io.skua.transport.harness.Via;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One process stands in for a thousand, each with a connection and a UCX endpoint of its own. */
@Tag("slow")
final class ManyPeersTest {
  private static final int BLOCK_BYTES = 20_000;

  @ParameterizedTest
  @EnumSource(names = {"GET", "TCP"})
  void anOwnerServesPeersUpToItsLimitAndTakesMoreOnceTheyLeave(Via via) throws Exception {
    try (Owner owner = new Owner(via);
        Node latecomer = new Node(via, Node.PATIENT)) {
      Peer refused = latecomer.peer(owner.port());
      try (Node crowd = new Node(via, Node.PATIENT)) {
        List<Peer> peers =
            Stream.generate(() -> crowd.peer(owner.port())).limit(Via.MAX_PEERS).toList();
        readFromEach(crowd, peers.subList(0, 1), via.path());
        String before = footprint(owner);

        readFromEach(crowd, peers, via.path());

        System.out.printf("%s, one peer: %s; all: %s%n", via, before, footprint(owner));
        assertThat(crowd.fallbacks()).isEqualTo(via == Via.TCP ? Via.MAX_PEERS : 0);
        assertIsOverTheLimit(latecomer, refused);
        try (Owner other = new Owner(via)) {
          assertIsOverTheLimit(crowd, crowd.peer(other.port()));
        }
        crowd.awaitNothingHeld();
      }
      latecomer.awaitPath(refused, via.path());
      owner.awaitNothingHeld();
    }
  }

  private static void readFromEach(Node node, List<Peer> peers, TransferPath path)
      throws IOException {
    List<Source> sources =
        peers.stream()
            .map(peer -> Node.source(peer, Content.blocks(Content.ARENA, BLOCK_BYTES)))
            .toList();
    try (Reading reading = node.fetch(sources, true)) {
      assertThat(reading.finish()).isEqualTo((long) peers.size() * BLOCK_BYTES);
    }
    assertThat(node.takeBytesByPath()).isEqualTo(Map.of(path, (long) peers.size() * BLOCK_BYTES));
  }

  private static void assertIsOverTheLimit(Node node, Peer peer) {
    assertThatThrownBy(() -> node.readAll(peer, Content.blocks(Content.ARENA, BLOCK_BYTES)))
        .isInstanceOf(PeerFailedException.class)
        .hasMessageContaining("limit of 1000 peers is reached. Raise test.maxPeers");
  }

  /** For the figures in the docs. */
  private static String footprint(Owner owner) throws IOException {
    try (Stream<Path> descriptors = Files.list(owner.proc("fd"))) {
      return "%d descriptors, %s"
          .formatted(
              descriptors.count(),
              Files.readAllLines(owner.proc("status")).stream()
                  .filter(line -> line.matches("(Rss|Threads).*"))
                  .map(line -> line.replaceAll("\\s+", " "))
                  .toList());
    }
  }
}
