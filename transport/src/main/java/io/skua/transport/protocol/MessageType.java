package io.skua.transport.protocol;

import io.netty.buffer.ByteBuf;
import io.skua.transport.protocol.Message.Attach;
import io.skua.transport.protocol.Message.Attached;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Challenge;
import io.skua.transport.protocol.Message.Confirm;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Hello;
import io.skua.transport.protocol.Message.Lapsed;
import io.skua.transport.protocol.Message.Ping;
import io.skua.transport.protocol.Message.Pong;
import io.skua.transport.protocol.Message.Refusal;
import io.skua.transport.protocol.Message.Release;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.protocol.Message.Response;
import io.skua.transport.protocol.Message.Welcome;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The layout of each message. A type's code is its place in {@link #ALL}, so only add at the end.
 */
record MessageType<M extends Message>(
    Class<M> type, BiConsumer<M, ByteBuf> writer, Function<ByteBuf, M> reader) {

  private static final List<MessageType<?>> ALL =
      List.of(
          new MessageType<>(
              Hello.class,
              (m, out) -> {
                out.writeInt(m.minVersion()).writeInt(m.maxVersion());
                Fields.text(out, m.application());
                Fields.text(out, m.server());
                Fields.bytes(out, m.nonce());
              },
              in ->
                  new Hello(
                      in.readInt(),
                      in.readInt(),
                      Fields.text(in),
                      Fields.text(in),
                      Fields.bytes(in))),
          new MessageType<>(
              Refusal.class,
              (m, out) ->
                  Fields.text(out.writeLong(m.id()).writeBoolean(m.ucxFailed()), m.reason()),
              in -> new Refusal(in.readLong(), in.readBoolean(), Fields.text(in))),
          new MessageType<>(
              Challenge.class,
              (m, out) -> Fields.bytes(out.writeInt(m.version()), m.nonce()),
              in -> new Challenge(in.readInt(), Fields.bytes(in))),
          new MessageType<>(
              Response.class,
              (m, out) -> Fields.bytes(out, m.proof()),
              in -> new Response(Fields.bytes(in))),
          new MessageType<>(
              Welcome.class,
              (m, out) -> {
                Fields.bytes(out, m.proof());
                Fields.map(out, m.capabilities());
              },
              in -> new Welcome(Fields.bytes(in), Fields.map(in))),
          new MessageType<>(
              Attach.class,
              (m, out) -> {
                Fields.map(out.writeLong(m.id()), m.capabilities());
                Fields.bytes(out, m.workerAddress());
              },
              in -> new Attach(in.readLong(), Fields.map(in), Fields.bytes(in))),
          new MessageType<>(
              Attached.class,
              (m, out) -> {
                Fields.map(out.writeLong(m.id()), m.capabilities());
                Fields.bytes(out, m.workerAddress());
              },
              in -> new Attached(in.readLong(), Fields.map(in), Fields.bytes(in))),
          new MessageType<>(
              Request.class,
              (m, out) -> {
                Fields.constant(out.writeLong(m.id()), m.delivery());
                Fields.blocks(Fields.constant(out, m.care()), m.blocks());
                Fields.extents(out.writeLong(m.offset()).writeInt(m.maxBytes()), m.target());
              },
              in ->
                  new Request(
                      in.readLong(),
                      Fields.constant(in, Delivery.values()),
                      Fields.constant(in, Care.values()),
                      Fields.blocks(in),
                      in.readLong(),
                      Fields.size(in),
                      Fields.extents(in))),
          new MessageType<>(
              Reply.class,
              (m, out) -> {
                Fields.longs(
                    Fields.constant(out.writeLong(m.id()), m.delivery()), m.blockLengths());
                Fields.extents(out.writeInt(m.bytes()).writeInt(m.crc()), m.lease());
                Fields.places(out, m.places());
              },
              in ->
                  new Reply(
                      in.readLong(),
                      Fields.constant(in, Delivery.values()),
                      Fields.longs(in),
                      Fields.size(in),
                      in.readInt(),
                      Fields.extents(in),
                      Fields.places(in))),
          new MessageType<>(
              Release.class, (m, out) -> out.writeLong(m.id()), in -> new Release(in.readLong())),
          new MessageType<>(
              Confirm.class,
              (m, out) -> out.writeLong(m.id()).writeLong(m.lease()),
              in -> new Confirm(in.readLong(), in.readLong())),
          new MessageType<>(
              Lapsed.class, (m, out) -> out.writeLong(m.id()), in -> new Lapsed(in.readLong())),
          new MessageType<>(
              Ping.class, (m, out) -> out.writeLong(m.id()), in -> new Ping(in.readLong())),
          new MessageType<>(
              Pong.class, (m, out) -> out.writeLong(m.id()), in -> new Pong(in.readLong())));

  static void write(Message message, ByteBuf out) {
    int code = 0;
    while (!ALL.get(code).type.isInstance(message)) {
      code++;
    }
    ALL.get(code).writeFields(message, out.writeByte(code));
  }

  private void writeFields(Message message, ByteBuf out) {
    writer.accept(type.cast(message), out);
  }

  /**
   * Bytes after the known fields are ignored, so a later release's greeting still gets its answer.
   */
  static Message read(ByteBuf in) {
    return ALL.get(Fields.within("a message type", in.readByte(), 0, ALL.size() - 1))
        .reader
        .apply(in);
  }
}
