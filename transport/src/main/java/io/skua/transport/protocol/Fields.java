package io.skua.transport.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.CorruptedFrameException;
import io.skua.transport.block.BlockList;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes the fields of messages. No count is believed beyond the bytes that are there.
 */
final class Fields {
  private Fields() {}

  static int within(String what, int value, int min, int max) {
    if (value < min || value > max) {
      throw new CorruptedFrameException(
          "%s is %d, outside %d to %d".formatted(what, value, min, max));
    }
    return value;
  }

  private static int count(ByteBuf in, int bytesEach, int limit) {
    return within("a count", in.readInt(), 0, Math.min(limit, in.readableBytes() / bytesEach));
  }

  static byte[] bytes(ByteBuf in) {
    byte[] bytes = new byte[count(in, 1, Wire.MAX_MESSAGE_BYTES)];
    in.readBytes(bytes);
    return bytes;
  }

  /** A peer's text ends up in logs, so it cannot bring line breaks or terminal controls. */
  static String text(ByteBuf in) {
    return new String(bytes(in), UTF_8).replaceAll("\\p{Cc}", " ");
  }

  static Map<String, String> map(ByteBuf in) {
    Map<String, String> map = new HashMap<>();
    for (int left = count(in, 8, Wire.MAX_BLOCKS); left > 0; left--) {
      map.put(text(in), text(in));
    }
    return map;
  }

  static long[] longs(ByteBuf in) {
    long[] values = new long[count(in, Long.BYTES, Wire.MAX_BLOCKS)];
    for (int i = 0; i < values.length; i++) {
      values[i] = in.readLong();
    }
    return values;
  }

  static BlockList blocks(ByteBuf in) {
    long group = in.readLong();
    int count = count(in, 16, Wire.MAX_BLOCKS);
    BlockList blocks = new BlockList(group, count);
    for (int i = 0; i < count; i++) {
      blocks.add(in.readLong(), in.readInt(), in.readInt(), 0);
    }
    return blocks;
  }

  static List<Extent> extents(ByteBuf in) {
    List<Extent> extents = new ArrayList<>();
    for (int left = count(in, 24, Wire.MAX_MESSAGE_BYTES); left > 0; left--) {
      extents.add(new Extent(in.readLong(), bytes(in), in.readLong(), size(in)));
    }
    return extents;
  }

  static int size(ByteBuf in) {
    return within("a transfer's size", in.readInt(), 0, Wire.MAX_TRANSFER_BYTES);
  }

  static Delivery delivery(ByteBuf in) {
    return switch (within("a delivery", in.readByte(), 0, 2)) {
      case 0 -> Delivery.STREAM;
      case 1 -> Delivery.LEASE;
      default -> Delivery.PUT;
    };
  }

  static int code(Delivery delivery) {
    return switch (delivery) {
      case STREAM -> 0;
      case LEASE -> 1;
      case PUT -> 2;
    };
  }

  static void bytes(ByteBuf out, byte[] bytes) {
    out.writeInt(bytes.length).writeBytes(bytes);
  }

  static void text(ByteBuf out, String text) {
    bytes(out, text.substring(0, Math.min(text.length(), Wire.MAX_TEXT_CHARS)).getBytes(UTF_8));
  }

  static void map(ByteBuf out, Map<String, String> map) {
    out.writeInt(map.size());
    map.forEach(
        (key, value) -> {
          text(out, key);
          text(out, value);
        });
  }

  static void longs(ByteBuf out, long[] values) {
    out.writeInt(values.length);
    for (long value : values) {
      out.writeLong(value);
    }
  }

  static void blocks(ByteBuf out, BlockList blocks) {
    out.writeLong(blocks.group()).writeInt(blocks.size());
    for (int i = 0; i < blocks.size(); i++) {
      out.writeLong(blocks.item(i)).writeInt(blocks.firstPart(i)).writeInt(blocks.endPart(i));
    }
  }

  static void extents(ByteBuf out, List<Extent> extents) {
    out.writeInt(extents.size());
    for (Extent extent : extents) {
      bytes(out.writeLong(extent.slab()), extent.key());
      out.writeLong(extent.address()).writeInt(extent.length());
    }
  }
}
