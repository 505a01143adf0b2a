package io.skua.transport.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/**
 * A loopback port whose packets are dropped without a word. The kernel does that for a listener
 * whose queue of connections is full.
 */
public final class Firewall implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final List<Socket> queued = new ArrayList<>();

  public Firewall() throws IOException {
    // Linux queues one more than the backlog.
    for (int i = 0; i < 2; i++) {
      queued.add(new Socket(listener.getInetAddress(), port()));
    }
  }

  public int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : queued) {
      socket.close();
    }
  }
}
