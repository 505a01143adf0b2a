package io.skua.transport.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.skua.transport.handshake.Proof;
import io.skua.transport.protocol.Message;
import io.skua.transport.protocol.Message.Challenge;
import io.skua.transport.protocol.Message.Hello;
import io.skua.transport.protocol.Message.Response;
import io.skua.transport.protocol.Message.Welcome;
import io.skua.transport.protocol.MessageReader;
import io.skua.transport.protocol.MessageWriter;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** One end of a connection, which says exactly what a test tells it to. */
public final class RawPeer implements AutoCloseable {
  private final Socket socket;
  private final EmbeddedChannel codec =
      new EmbeddedChannel(new MessageReader(), new MessageWriter());

  public RawPeer(Socket socket) throws IOException {
    this.socket = socket;
    socket.setSoTimeout((int) Node.PATIENT.toMillis());
  }

  public static RawPeer connect(int port) throws IOException {
    return new RawPeer(new Socket(InetAddress.getLoopbackAddress(), port));
  }

  /** Connects as the tests' application, and passes the handshake. */
  public static RawPeer admitted(int port) throws IOException {
    RawPeer peer = connect(port);
    byte[] nonce = Proof.newNonce();
    peer.send(new Hello(Wire.VERSION, Wire.VERSION, Node.APPLICATION, Node.SERVER, nonce));
    byte[] theirs = ((Challenge) peer.receive()).nonce();
    peer.send(
        new Response(
            Proof.OF_CLIENT.compute(Node.SECRET.getBytes(UTF_8), Node.SERVER, nonce, theirs)));
    assertThat(peer.receive()).isInstanceOf(Welcome.class);
    return peer;
  }

  /** In one write, so that a peer which closes after the first message does not reset. */
  public void send(Message... messages) throws IOException {
    ByteBuf all = Unpooled.buffer();
    for (Message message : messages) {
      codec.writeOutbound(message);
      ByteBuf encoded = codec.readOutbound();
      all.writeBytes(encoded);
      encoded.release();
    }
    socket.getOutputStream().write(ByteBufUtil.getBytes(all));
  }

  /** Returns null once the other end has closed. */
  public Object receive() throws IOException {
    while (codec.inboundMessages().isEmpty()) {
      byte[] bytes = new byte[4096];
      int length = socket.getInputStream().read(bytes);
      if (length < 0) {
        return null;
      }
      codec.writeInbound(Unpooled.wrappedBuffer(bytes, 0, length));
    }
    return codec.readInbound();
  }

  public List<Object> receiveUntilClosed() throws IOException {
    List<Object> received = new ArrayList<>();
    for (Object next = receive(); next != null; next = receive()) {
      received.add(next);
    }
    return received;
  }

  @Override
  public void close() throws IOException {
    codec.finishAndReleaseAll();
    socket.close();
  }
}
