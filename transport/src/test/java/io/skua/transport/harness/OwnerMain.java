package io.skua.transport.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.skua.transport.fetch.Placer;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.peer.Peer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The process behind an {@link Owner}. It answers a command a line, and ends with its input. */
final class OwnerMain {
  static final String ANSWER = "answer: ";
  static final String MEMORY = "SKUA_TEST_MEMORY";

  private final Node node;
  private final Device device;
  private Placing placing;
  private Reading begun;
  private final Map<String, Peer> peers = new HashMap<>();
  private CompletableFuture<Void> thaw = new CompletableFuture<>();

  private OwnerMain(Node node, Device device) {
    this.device = device;
    this.node = node;
  }

  public static void main(String[] arguments) throws IOException {
    Device device = Device.open(MemoryKind.named(System.getenv().getOrDefault(MEMORY, "host")), 0);
    try (Node node = new Node(Via.valueOf(arguments[0]), Duration.parse(arguments[1]), device)) {
      int port = node.listen();
      node.ucx().started().join();
      System.out.println(ANSWER + port);
      OwnerMain owner = new OwnerMain(node, device);
      BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        System.out.println(ANSWER + owner.obey(line.split(" ", -1)));
      }
    }
  }

  private String obey(String[] command) throws IOException {
    switch (command[0]) {
      case "freezeUcx" -> thaw = node.freezeUcx();
      case "share" -> node.content().awaitSharedMemory();
      case "move" -> node.content().moveEverything();
      case "begin" -> {
        Peer peer = peers.computeIfAbsent(command[1], port -> node.peer(Integer.parseInt(port)));
        begun = node.fetch(peer, Content.blocks(Content.STAGED, Integer.parseInt(command[2])));
        begun.step();
        begun.step();
      }
      case "finish" -> {
        try (Reading reading = begun) {
          return reading.finish() + " " + node.takeBytesByPath().keySet() + " " + node.fallbacks();
        }
      }
      case "thawUcx" -> thaw.complete(null);
      case "stopUcx" -> node.ucx().close();
      case "held" -> {
        return node.held();
      }
      case "fetch" -> {
        Peer peer = peers.computeIfAbsent(command[1], port -> node.peer(Integer.parseInt(port)));
        node.readAll(peer, Content.blocks(Content.STAGED, Node.BUFFER_BYTES + 1));
        return node.takeBytesByPath().keySet() + " " + peer.status().reason();
      }
      case "place" -> {
        return place(Stream.of(command).skip(1).mapToInt(Integer::parseInt).toArray());
      }
      case "touch" -> Device.host().adopt(device.allocate(1).address(), 1).bytes().get(0);
      default -> throw new IllegalArgumentException(command[0]);
    }
    return "done";
  }

  private String place(int[] portAndSizes) throws IOException {
    if (placing == null) {
      placing = new Placing(node.client(), device);
    }
    node.takeBytesByPath();
    try {
      Placer.Outcome outcome =
          placing.fetch(portAndSizes[0], Arrays.copyOfRange(portAndSizes, 1, portAndSizes.length));
      return (outcome.direct() ? "direct " : "staged ")
          + node.takeBytesByPath()
          + " "
          + outcome.detail();
    } catch (IOException e) {
      return "failed " + e;
    }
  }
}
