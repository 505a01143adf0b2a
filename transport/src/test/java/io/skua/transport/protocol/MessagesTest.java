package io.skua.transport.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.CorruptedFrameException;
import io.skua.transport.block.BlockList;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Attached;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Challenge;
import io.skua.transport.protocol.Message.Confirm;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Hello;
import io.skua.transport.protocol.Message.Lapsed;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Refusal;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.RemoteSlab;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.protocol.Message.Response;
import io.skua.transport.protocol.Message.Welcome;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

final class MessagesTest {
  private static final byte[] BYTES = {1, -2, 3};
  private static final RemoteSlab SLAB = new RemoteSlab(9, BYTES, 1L << 46, 100, true);
  private static final List<Extent> EXTENTS =
      List.of(
          new Extent(SLAB, 5, 77),
          new Extent(new RemoteSlab(8, new byte[0], 1, 0, false), 0, 0),
          new Extent(SLAB, 0, 100));

  static List<Message> samples() {
    // With no spare room, like a decoded list, since the two are compared field by field.
    BlockList blocks =
        new BlockList(1L << 40, 2).add(Long.MAX_VALUE, 3, 100_000, 0).add(2, 0, 1, 0);
    return List.of(
        new Hello(1, 2, "application-é", "server", BYTES),
        new Challenge(1, BYTES),
        new Response(BYTES),
        new Welcome(BYTES, Map.of("a", "b", "", "")),
        new Attach(5, Map.of("c", "d"), BYTES),
        new Attached(6, Map.of("e", "f"), BYTES),
        new Request(7, Delivery.PUT, Care.CHECKSUM, blocks, 5L << 30, 1 << 20, EXTENTS),
        new Request(8, Delivery.STREAM, Care.DIRECT, blocks, 0, 1, List.of()),
        new Reply(
            9,
            Delivery.LEASE,
            new long[] {0, 5L << 30},
            77,
            -1,
            EXTENTS,
            List.of(new Place(1L << 33, EXTENTS.get(0)))),
        new Release(Long.MIN_VALUE),
        new Confirm(13, 9),
        new Lapsed(13),
        new Ping(11),
        new Pong(12),
        new Refusal(10, true, "why"));
  }

  private static byte[] encode(Message message) {
    EmbeddedChannel channel = new EmbeddedChannel(new MessageWriter());
    channel.writeOutbound(message);
    ByteBuf encoded = channel.readOutbound();
    byte[] bytes = ByteBufUtil.getBytes(encoded);
    encoded.release();
    return bytes;
  }

  private static byte[] body(Message message) {
    byte[] frame = encode(message);
    return Arrays.copyOfRange(frame, MessageWriter.HEADER_BYTES, frame.length - Integer.BYTES);
  }

  /** A frame with a valid checksum, so that the body reaches the decoder. */
  private static byte[] frame(byte[] body) {
    return ByteBuffer.allocate(body.length + 12)
        .putInt(body.length)
        .putInt(~body.length)
        .put(body)
        .putInt(Checksums.of(ByteBuffer.wrap(body)))
        .array();
  }

  private static List<Object> decode(byte[] bytes, int pieceBytes) {
    EmbeddedChannel channel = new EmbeddedChannel(new MessageReader());
    for (int at = 0; at < bytes.length; at += pieceBytes) {
      channel.writeInbound(
          Unpooled.copiedBuffer(bytes, at, Math.min(pieceBytes, bytes.length - at)));
    }
    channel.finish();
    return List.copyOf(channel.inboundMessages());
  }

  @Test
  void theSamplesCoverEveryMessage() {
    List<Class<?>> types = new ArrayList<>(List.of(Message.class.getDeclaredClasses()));
    types.removeIf(type -> !type.isRecord() || !Message.class.isAssignableFrom(type));
    assertThat(samples()).<Class<?>>map(Object::getClass).hasSameElementsAs(types);
  }

  @ParameterizedTest
  @MethodSource("samples")
  void survivesARoundTripAByteAtATime(Message message) {
    assertThat(decode(encode(message), 1)).usingRecursiveComparison().isEqualTo(List.of(message));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void anyDamagedByteIsNoticedWithoutWaitingForMore(Message message) {
    for (int at = 0; at < encode(message).length; at++) {
      byte[] bytes = encode(message);
      bytes[at] ^= (byte) (1 << (at % 8));
      assertThatThrownBy(() -> decode(bytes, bytes.length))
          .isInstanceOf(CorruptedFrameException.class);
    }
  }

  /** Peers of any two releases must understand each other this far. */
  @Test
  void theLayoutsOfHelloAndRefusalAreFixed() {
    assertThat(ByteBufUtil.hexDump(body(new Hello(1, 2, "a", "s", new byte[] {7}))))
        .isEqualTo("000000000100000002000000016100000001730000000107");
    assertThat(ByteBufUtil.hexDump(body(new Refusal(0, false, "n"))))
        .isEqualTo("01000000000000000000000000016e");
  }

  @Test
  void fieldsOfALaterReleaseAreIgnored() {
    byte[] longer = frame(Arrays.copyOf(body(new Release(3)), 50));
    assertThat(decode(longer, 7)).containsExactly(new Release(3));
  }

  @Test
  void aPeersTextIsBoundedAndCannotBreakALogLine() {
    Refusal refusal =
        (Refusal) decode(encode(new Refusal(1, false, "a\n\033".repeat(9999))), 999).get(0);
    assertThat(refusal.reason()).hasSize(Wire.MAX_TEXT_CHARS).matches("[a ]*");
  }

  @ParameterizedTest
  @CsvSource({"false, 16385", "true, 1048577", "true, 2147483647", "true, 0", "true, -1"})
  void aLengthPastTheLimitIsRefusedFromTheHeaderAlone(boolean trusted, int length) {
    MessageReader reader = new MessageReader();
    if (trusted) {
      reader.trustPeer();
    }
    EmbeddedChannel channel = new EmbeddedChannel(reader);
    assertThatThrownBy(() -> channel.writeInbound(Unpooled.copyInt(length, ~length)))
        .hasMessageContaining("a message's length is " + length);
    channel.writeInbound(Unpooled.wrappedBuffer(encode(new Release(1))));
    assertThat(channel.finish()).as("anything read after the error").isFalse();
  }

  @Test
  void anExtentOutsideItsSlabIsRefused() {
    Request request =
        new Request(
            1,
            Delivery.PUT,
            Care.CHECKSUM,
            new BlockList(0),
            0,
            1,
            List.of(new Extent(SLAB, 1, 100)));
    assertThatThrownBy(() -> MessageType.read(Unpooled.wrappedBuffer(body(request))))
        .hasMessageContaining("an extent's length is 100");
  }

  @Test
  void moreBlocksThanTheLimitAreRefused() {
    Reply reply =
        new Reply(1, Delivery.PUT, new long[Wire.MAX_BLOCKS + 1], 0, 0, List.of(), List.of());
    assertThatThrownBy(() -> MessageType.read(Unpooled.wrappedBuffer(body(reply))))
        .hasMessageContaining("outside 0 to " + Wire.MAX_BLOCKS);
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aLargeNumberAnywhereCausesNoLargeAllocation(Message message) {
    for (int at = 0; at <= body(message).length - Integer.BYTES; at++) {
      for (int number : new int[] {Wire.MAX_MESSAGE_BYTES, Integer.MAX_VALUE, -1}) {
        assertDecodedOrRefusedCheaply(ByteBuffer.wrap(body(message)).putInt(at, number).array());
      }
    }
  }

  @Property(seed = "1", tries = 2000)
  void aMutatedBodyIsDecodedOrRefusedCheaply(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] body = body(samples().get(random.nextInt(samples().size())));
    body = Arrays.copyOf(body, 1 + random.nextInt(2 * body.length));
    for (int left = random.nextInt(5); left > 0; left--) {
      body[random.nextInt(body.length)] = (byte) random.nextInt();
    }
    assertDecodedOrRefusedCheaply(body);
  }

  private static void assertDecodedOrRefusedCheaply(byte[] body) {
    // The first run pays for loading classes.
    decodeOrRefuse(body);
    com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    decodeOrRefuse(body);
    assertThat(threads.getCurrentThreadAllocatedBytes() - before)
        .isLessThan(Wire.MAX_MESSAGE_BYTES / 4);
  }

  private static void decodeOrRefuse(byte[] body) {
    try {
      assertThat(MessageType.read(Unpooled.wrappedBuffer(body))).isNotNull();
    } catch (CorruptedFrameException | IndexOutOfBoundsException refused) {
      // Either closes the connection.
    }
  }
}
