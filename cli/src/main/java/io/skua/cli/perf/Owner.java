package io.skua.cli.perf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import io.skua.cli.Child;
import io.skua.cli.CommandFailure;
import io.skua.transport.Transport;
import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.Item;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.server.Applications;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The end that has the bytes, and serves them in every mode. */
final class Owner implements BlockSource, AutoCloseable {
  /** Where the owner's process serves the same bytes without Skua. */
  record Rivals(int sparkPort, int plainPort) {}

  private final Messages messages;
  private final Transport transport;
  private volatile @Nullable MapFiles files;

  /**
   * With {@code ownBuffer} it has buffers of its own, as an engine would, and otherwise an arena.
   */
  Owner(Device device, boolean ownBuffer, boolean trustedFabric) throws IOException {
    transport = Transport.onDevice(Mode.GET.settings(trustedFabric), 1, device);
    try {
      messages = ownBuffer ? Messages.inBuffers(device) : Messages.inArena(transport.arenaSlabs());
    } catch (IOException e) {
      transport.close();
      throw e;
    }
  }

  @Override
  public Item open(long group, long item) throws IOException {
    MapFiles written = files;
    return group == MapFiles.GROUP && written != null
        ? written.open(group, item)
        : messages.open(group, item);
  }

  @Override
  public boolean inMemory(BlockList blocks) {
    return blocks.group() != MapFiles.GROUP && messages.inMemory(blocks);
  }

  Invitation listen(HostAndPort address) {
    Invitation asked = new Invitation(UUID.randomUUID().toString(), address.withDefaultPort(0));
    try {
      InetSocketAddress bound =
          transport.listen(
              asked.socketAddress(),
              Invitation.NAME,
              Applications.only(Invitation.NAME, asked.secret(), this));
      return new Invitation(asked.key(), HostAndPort.fromParts(address.getHost(), bound.getPort()));
    } catch (IOException e) {
      throw new CommandFailure(e.getMessage() + ". Name one of this host's own addresses");
    }
  }

  /** Starts an owner on this host. It prints its invitation, and ends when its input does. */
  static Process spawn(Memories memories, boolean trustedFabric) throws IOException {
    ProcessBuilder child = Child.command(Owner.class).redirectError(Redirect.INHERIT);
    Stream.of(
            memories.kind(Memories.End.OWNER),
            memories.ordinal(Memories.End.OWNER),
            memories.given(),
            trustedFabric)
        .forEach(argument -> child.command().add(argument.toString()));
    return child.start();
  }

  /** Has such an owner write {@link MapFiles} into a folder, and start the other servers. */
  static Rivals startRivals(Process owner, Path folder) throws IOException {
    owner.outputWriter(UTF_8).write(folder + "\n");
    owner.outputWriter(UTF_8).flush();
    String[] ports = nextAnswer(owner).split(" ", -1);
    return new Rivals(Integer.parseInt(ports[0]), Integer.parseInt(ports[1]));
  }

  static String nextAnswer(Process owner) throws IOException {
    return Child.nextAnswer(owner, Child.MARKER)
        .orElseThrow(
            () -> new CommandFailure("the second process has ended. See its message above"));
  }

  /** Runs in the process that {@link #spawn} starts. */
  public static void main(String[] arguments) throws IOException {
    Device device = Device.open(MemoryKind.named(arguments[0]), Integer.parseInt(arguments[1]));
    try (Owner owner =
        new Owner(device, Boolean.parseBoolean(arguments[2]), Boolean.parseBoolean(arguments[3]))) {
      Child.answer(owner.listen(HostAndPort.fromHost("127.0.0.1")).toString());
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String folder = input.readLine(); folder != null; folder = input.readLine()) {
        owner.files = new MapFiles(Path.of(folder));
        Child.answer(SparkBlocks.serve() + " " + PlainStream.serve(owner.messages));
      }
    }
  }

  @Override
  public void close() {
    transport.close();
    messages.close();
  }
}
