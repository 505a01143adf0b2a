package io.skua.transport;

import static io.skua.transport.harness.Node.APPLICATION;
import static io.skua.transport.harness.Node.SECRET;
import static io.skua.transport.harness.Node.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.skua.transport.block.BlockList;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.PeerFailedException;
import io.skua.transport.handshake.Proof;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.RawPeer;
import io.skua.transport.harness.Reading;
import io.skua.transport.harness.Via;
import io.skua.transport.link.Identity;
import io.skua.transport.peer.Peer;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Challenge;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Hello;
import io.skua.transport.protocol.Message.Refusal;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.protocol.Message.Response;
import io.skua.transport.protocol.Message.Welcome;
import io.skua.transport.protocol.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whom a server lets in, and whom a client believes. */
final class HandshakeTest {
  private static final byte[] NONCE = new byte[Proof.NONCE_BYTES];
  private static final BlockList BLOCKS = Content.blocks(Content.STAGED, 10);

  @AutoClose private final Node server = new Node(Via.TCP, Node.PATIENT);
  private int port;

  @BeforeEach
  void listen() throws IOException {
    port = server.listen();
  }

  private static Hello hello(int minVersion, int maxVersion) {
    return new Hello(minVersion, maxVersion, APPLICATION, SERVER, NONCE);
  }

  private static byte[] proof(Proof side, String secret, byte[] clientNonce, byte[] serverNonce) {
    return side.compute(secret.getBytes(UTF_8), SERVER, clientNonce, serverNonce);
  }

  @ParameterizedTest
  @CsvSource({
    "application, wrong, owner, has another secret",
    "other, secret, owner, does not know this application",
    "application, secret, predecessor, another process now has its address"
  })
  void aClientIsToldWhyItIsRefused(String application, String secret, String name, String reason) {
    Identity identity = new Identity(application, secret.getBytes(UTF_8));
    try (Node reader = new Node(Via.TCP, Node.PATIENT, identity)) {
      Peer peer = reader.peer(name, port);
      assertThatThrownBy(() -> reader.readAll(peer, BLOCKS))
          .isInstanceOf(PeerFailedException.class)
          .hasMessageContaining(reason);
      assertThat(peer.status().path()).isEqualTo(TransferPath.STOCK);
      assertThat(reader.takeBytesByPath()).isEmpty();
    }
  }

  @Test
  void aWrongSecretGetsARefusalAndNothingElse() throws IOException {
    try (RawPeer client = RawPeer.connect(port)) {
      client.send(hello(Wire.VERSION, Wire.VERSION));
      byte[] nonce = ((Challenge) client.receive()).nonce();
      client.send(
          new Response(proof(Proof.OF_CLIENT, "wrong", NONCE, nonce)),
          new Attach(1, Map.of(), new byte[0]));
      assertThat(client.receiveUntilClosed()).isNotEmpty().hasOnlyElementsOfType(Refusal.class);
    }
  }

  @Test
  void aProofIsGoodForOneConnectionOnly() throws IOException {
    try (RawPeer first = RawPeer.connect(port);
        RawPeer second = RawPeer.connect(port)) {
      first.send(hello(Wire.VERSION, Wire.VERSION));
      Response response =
          new Response(
              proof(Proof.OF_CLIENT, SECRET, NONCE, ((Challenge) first.receive()).nonce()));
      first.send(response);
      assertThat(first.receive()).isInstanceOf(Welcome.class);
      second.send(hello(Wire.VERSION, Wire.VERSION), response);
      assertThat(second.receiveUntilClosed())
          .hasExactlyElementsOfTypes(Challenge.class, Refusal.class);
    }
  }

  @Test
  void aProofForOneServerIsNotOneForAnotherWhoseNameEndsAlike() {
    byte[] secret = SECRET.getBytes(UTF_8);
    byte[] longer = Arrays.copyOf(NONCE, NONCE.length + 1);
    longer[NONCE.length] = '1';
    assertThat(Proof.OF_CLIENT.compute(secret, "2", NONCE, longer))
        .isNotEqualTo(Proof.OF_CLIENT.compute(secret, "12", NONCE, NONCE));
  }

  @Test
  void aRequestBeforeTheHandshakeIsRefused() throws IOException {
    try (RawPeer client = RawPeer.connect(port)) {
      client.send(new Request(1, Delivery.STREAM, Care.CHECKSUM, BLOCKS, 0, 100, List.of()));
      assertThat(client.receiveUntilClosed())
          .containsExactly(new Refusal(0, false, "the handshake is out of order"));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {Wire.VERSION - 1, Wire.VERSION + 1})
  void aClientOfAnotherVersionIsToldSo(int version) throws IOException {
    try (RawPeer client = RawPeer.connect(port)) {
      client.send(hello(version, version));
      assertThat(((Refusal) client.receive()).reason())
          .contains("protocol %d, not %d".formatted(Wire.VERSION, version), "Upgrade");
    }
  }

  @Test
  void aSilentClientIsDropped() throws IOException {
    try (Node impatient = new Node(Via.TCP, Duration.ofSeconds(2));
        RawPeer client = RawPeer.connect(impatient.listen())) {
      assertThat(client.receiveUntilClosed()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({Wire.VERSION + ", did not prove that it knows the secret", "99, unknown protocol 99"})
  void aClientAsksNothingOfAServerThatFailsTheHandshake(int version, String reason)
      throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Node reader = new Node(Via.TCP, Node.PATIENT);
        Reading reading = reader.fetch(reader.peer(listener.getLocalPort()), BLOCKS);
        RawPeer impostor = new RawPeer(listener.accept())) {
      byte[] nonce = ((Hello) impostor.receive()).nonce();
      // The client's own proof, echoed, is the best that a server without the secret has.
      impostor.send(
          new Challenge(version, NONCE),
          new Welcome(proof(Proof.OF_CLIENT, SECRET, nonce, NONCE), Map.of()));
      assertThatThrownBy(reading::finish).hasMessageContaining(reason);
      assertThat(impostor.receiveUntilClosed()).allMatch(Response.class::isInstance);
    }
  }

  @Test
  void aClientGivesUpOnASilentServer() throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Node reader = new Node(Via.TCP, Duration.ofSeconds(1))) {
      assertThatThrownBy(() -> reader.readAll(reader.peer(listener.getLocalPort()), BLOCKS))
          .hasMessageContaining("port " + listener.getLocalPort() + ": timed out");
    }
  }
}
