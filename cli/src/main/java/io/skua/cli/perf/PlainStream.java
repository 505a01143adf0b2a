package io.skua.cli.perf;

import io.skua.transport.block.RegionItem;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The working set through an ordinary socket, with no requests and no window but the kernel's. */
final class PlainStream {
  private static final int WRITE_BYTES = 1 << 20;

  private PlainStream() {}

  /** Sends the working set, over and over, to each that connects. Returns the port. */
  static int serve(Messages messages) throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open();
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Thread thread =
        new Thread(
            () -> {
              while (listener.isOpen()) {
                try (SocketChannel socket = listener.accept()) {
                  for (long at = 0; ; at = (at + WRITE_BYTES) % Messages.WORKING_SET_BYTES) {
                    socket.write(((RegionItem) messages.open(WRITE_BYTES, at)).region().view());
                  }
                } catch (IOException e) {
                  // The reader has had enough.
                }
              }
            },
            "plain-stream");
    thread.setDaemon(true);
    thread.start();
    return listener.socket().getLocalPort();
  }

  /** Reads the working set once, into an array as a reducer would. */
  static long read(InputStream stream, byte[] frame) throws IOException {
    for (int at = 0; at < Messages.WORKING_SET_BYTES; at += frame.length) {
      if (stream.readNBytes(frame, 0, frame.length) < frame.length) {
        throw new EOFException("the plain stream ended");
      }
    }
    return Messages.WORKING_SET_BYTES;
  }
}
