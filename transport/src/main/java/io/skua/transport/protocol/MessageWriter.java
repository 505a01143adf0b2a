package io.skua.transport.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.MessageToByteEncoder;

/**
 * Encodes messages. Numbers are big-endian, and arrays and text start with an int count.
 *
 * <pre>
 * int length   of the type and the fields
 * int check    the length with every bit flipped, so that a damaged one is not waited for
 * byte type    a {@link MessageType}
 * fields       in the order of the record's components
 * int crc      CRC32C of the type and the fields
 * </pre>
 */
public final class MessageWriter extends MessageToByteEncoder<Message> {
  static final int HEADER_BYTES = 8;

  public MessageWriter() {
    super(Message.class);
  }

  @Override
  protected void encode(ChannelHandlerContext context, Message message, ByteBuf out) {
    write(message, out);
  }

  /** Appends a message to a buffer. */
  public static void write(Message message, ByteBuf out) {
    int start = out.writerIndex();
    out.writeZero(HEADER_BYTES);
    MessageType.write(message, out);
    int length = out.writerIndex() - start - HEADER_BYTES;
    out.setInt(start, length).setInt(start + Integer.BYTES, ~length);
    out.writeInt(Checksums.of(out.nioBuffer(start + HEADER_BYTES, length)));
  }
}
