package io.skua.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.ContentSource;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Reading;
import io.skua.transport.harness.Via;
import io.skua.transport.link.Identity;
import io.skua.transport.server.Applications.Grant;
import io.skua.transport.server.Share;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

final class ShareTest {
  private static final byte[] SECRET = Node.SECRET.getBytes(UTF_8);

  @Test
  void anApplicationWhoseTransfersStallLeavesBuffersForTheOthers() throws Exception {
    ContentSource content = new ContentSource();
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    AtomicInteger begun = new AtomicInteger();
    BlockSource stalling =
        (group, item) -> {
          begun.incrementAndGet();
          resumed.join();
          return content.open(group, item);
        };
    Map<String, Grant> grants =
        Map.of(
            "stalled",
            new Grant(SECRET, stalling, new Share(100, 2)),
            Node.APPLICATION,
            new Grant(SECRET, content, new Share(100, 2)));
    BlockList blocks = Content.blocks(Content.STAGED, 1000);
    try (Transport server = new Transport(Via.TCP.settings(Node.PATIENT), 2);
        Node stalled = new Node(Via.TCP, Node.PATIENT, new Identity("stalled", SECRET));
        Node other = new Node(Via.TCP, Node.PATIENT)) {
      int port =
          server.listen(Node.loopback(0), Node.SERVER, id -> Optional.of(grants.get(id))).getPort();
      // More than the server has buffers.
      List<Reading> waiting =
          Stream.generate(() -> stalled.peer(port))
              .limit(6)
              .map(peer -> peer.retryNow().thenApply(connected -> peer).join())
              .map(peer -> stalled.fetch(peer, blocks))
              .toList();
      Node.eventually().until(() -> begun.get() >= 2);

      assertThat(other.readAll(other.peer(port), blocks)).isPositive();

      assertThat(begun).hasValue(2);
      resumed.complete(null);
      for (Reading reading : waiting) {
        try (reading) {
          assertThat(reading.finish()).isPositive();
        }
      }
      Node.eventually().until(() -> server.buffersInUse() == 0);
    } finally {
      resumed.complete(null);
    }
  }
}
