package io.skua.transport.harness;

import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Moves 4 MB between two nodes of one process, whose UCX its parent has set up. It prints the
 * paths, the cards that carried a real share of the bytes, and the reasons.
 */
public final class PairMain {
  /** The bytes make about a thousand packets, and connecting makes a few. */
  private static final int PACKETS_OF_A_SHARE = 200;

  private PairMain() {}

  /** Takes a {@link Via}. */
  public static void main(String[] arguments) throws IOException {
    Via via = Via.valueOf(arguments[0]);
    Map<String, Long> before = packets();
    try (Node owner = new Node(via, Node.PATIENT.multipliedBy(2));
        Node reader = new Node(via, Node.PATIENT.multipliedBy(2))) {
      owner.ucx().started().join();
      String obstacle = reader.ucx().started().join().capabilities().obstacle();
      Peer peer = reader.peer(owner.listen());
      reader.readAll(peer, Content.blocks(Content.STAGED, 4 << 20));
      Map<String, Long> moved = packets();
      moved
          .entrySet()
          .removeIf(card -> card.getValue() - before.get(card.getKey()) < PACKETS_OF_A_SHARE);
      System.out.printf(
          "paths %s, cards %s, reasons %s%n",
          reader.takeBytesByPath().keySet(),
          moved.keySet(),
          List.of(peer.status().reason(), obstacle));
    }
  }

  private static Map<String, Long> packets() throws IOException {
    Map<String, Long> packets = new TreeMap<>();
    for (String card : List.of("rxe0", "rxe1")) {
      Path counter = Path.of("/sys/class/infiniband", card, "ports/1/hw_counters/sent_pkts");
      if (Files.exists(counter)) {
        packets.put(card, Long.valueOf(Files.readString(counter).strip()));
      }
    }
    return packets;
  }
}
