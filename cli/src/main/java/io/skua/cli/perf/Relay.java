package io.skua.cli.perf;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Forwards loopback connections, and delivers each byte a fixed time after it came. */
final class Relay implements AutoCloseable {
  private static final int BUFFER_BYTES = 256 << 10;

  /** Enough for a path of many gigabytes a second, so that the relay is not what limits it. */
  private static final int BUFFERS = 64;

  private record Held(ByteBuffer bytes, long dueNanos) {}

  private interface Pump {
    void run() throws IOException, InterruptedException;
  }

  private final ServerSocketChannel listener = ServerSocketChannel.open();
  private final ExecutorService threads = Executors.newCachedThreadPool(Relay::daemon);
  private final long delayNanos;
  private final AtomicBoolean ownerSpokeLast = new AtomicBoolean(true);
  private final AtomicInteger roundTrips = new AtomicInteger();

  Relay(InetSocketAddress target, Duration roundTrip) throws IOException {
    delayNanos = roundTrip.toNanos() / 2;
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    start(
        () -> {
          while (listener.isOpen()) {
            SocketChannel reader = listener.accept();
            // The kernel's own exchange, which opens the connection.
            roundTrips.incrementAndGet();
            SocketChannel owner = SocketChannel.open(target);
            forward(reader, owner, false);
            forward(owner, reader, true);
          }
        });
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "relay");
    thread.setDaemon(true);
    return thread;
  }

  HostAndPort address() {
    return HostAndPort.fromParts("127.0.0.1", listener.socket().getLocalPort());
  }

  /** How often the reader has waited for the owner since the last call. */
  int takeRoundTrips() {
    return roundTrips.getAndSet(0);
  }

  private void forward(SocketChannel from, SocketChannel to, boolean fromOwner) throws IOException {
    to.setOption(StandardSocketOptions.TCP_NODELAY, true);
    BlockingQueue<Held> held = new LinkedBlockingQueue<>();
    BlockingDeque<ByteBuffer> free = new LinkedBlockingDeque<>();
    for (int i = 0; i < BUFFERS; i++) {
      free.add(ByteBuffer.allocateDirect(fromOwner ? BUFFER_BYTES : BUFFER_BYTES / 16));
    }
    start(
        () -> {
          try (from;
              to) {
            for (ByteBuffer bytes = free.take();
                from.read(bytes.clear()) >= 0;
                bytes = free.take()) {
              if (ownerSpokeLast.getAndSet(fromOwner) && !fromOwner) {
                roundTrips.incrementAndGet();
              }
              held.add(new Held(bytes.flip(), System.nanoTime() + delayNanos));
            }
          }
        });
    start(
        () -> {
          while (to.isOpen()) {
            Held next = held.take();
            for (long left; (left = next.dueNanos() - System.nanoTime()) > 0; ) {
              LockSupport.parkNanos(left);
            }
            to.write(next.bytes());
            free.push(next.bytes());
          }
        });
  }

  private void start(Pump pump) {
    threads.execute(
        () -> {
          try {
            pump.run();
          } catch (IOException | InterruptedException e) {
            // One end has gone, or the relay is closing. The other end then sees its socket close.
          }
        });
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
