package io.skua.cli.perf;

import com.google.common.net.HostAndPort;
import io.skua.cli.Child;
import io.skua.cli.CommandFailure;
import io.skua.transport.Transport;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.server.Applications;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;

/** The end that has the bytes, and serves them in every mode. */
final class Owner implements AutoCloseable {
  private final Messages messages;
  private final Transport transport;

  Owner(Device device, boolean trustedFabric) throws IOException {
    messages = new Messages(device);
    transport = Transport.onDevice(Mode.GET.settings(trustedFabric), 1, device);
  }

  Invitation listen(HostAndPort address) {
    Invitation asked = new Invitation(UUID.randomUUID().toString(), address.withDefaultPort(0));
    try {
      InetSocketAddress bound =
          transport.listen(
              asked.socketAddress(),
              Invitation.NAME,
              Applications.only(Invitation.NAME, asked.secret(), messages));
      return new Invitation(asked.key(), HostAndPort.fromParts(address.getHost(), bound.getPort()));
    } catch (IOException e) {
      throw new CommandFailure(e.getMessage() + ". Name one of this host's own addresses");
    }
  }

  /** Starts an owner on this host. It prints its invitation, and ends when its input does. */
  static Process spawn(MemoryKind kind, int ordinal, boolean trustedFabric) throws IOException {
    ProcessBuilder child = Child.command(Owner.class).redirectError(Redirect.INHERIT);
    child
        .command()
        .addAll(List.of(kind.toString(), String.valueOf(ordinal), String.valueOf(trustedFabric)));
    return child.start();
  }

  /** Runs in the process that {@link #spawn} starts. */
  public static void main(String[] arguments) throws IOException {
    Device device = Device.open(MemoryKind.named(arguments[0]), Integer.parseInt(arguments[1]));
    try (Owner owner = new Owner(device, Boolean.parseBoolean(arguments[2]))) {
      Child.answer(owner.listen(HostAndPort.fromHost("127.0.0.1")).toString());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  @Override
  public void close() {
    transport.close();
    messages.close();
  }
}
