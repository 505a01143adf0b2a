package io.skua.transport.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.CorruptedFrameException;
import io.skua.transport.block.BlockList;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Message.RemoteSlab;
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

  /** Each slab is described once, where an extent first has its number. */
  static List<Extent> extents(ByteBuf in) {
    List<RemoteSlab> slabs = new ArrayList<>();
    List<Extent> extents = new ArrayList<>();
    for (int left = count(in, 12, Wire.MAX_MESSAGE_BYTES); left > 0; left--) {
      int number = within("a slab's number", in.readInt(), 0, slabs.size());
      if (number == slabs.size()) {
        slabs.add(
            new RemoteSlab(
                in.readLong(), bytes(in), in.readLong(), in.readInt(), in.readBoolean()));
      }
      RemoteSlab slab = slabs.get(number);
      int offset = within("an extent's offset", in.readInt(), 0, slab.size());
      int length = within("an extent's length", in.readInt(), 0, slab.size() - offset);
      extents.add(new Extent(slab, offset, length));
    }
    return extents;
  }

  static List<Place> places(ByteBuf in) {
    List<Place> places = new ArrayList<>();
    for (Extent extent : extents(in)) {
      places.add(new Place(in.readLong(), extent));
    }
    return places;
  }

  static int size(ByteBuf in) {
    return within("a transfer's size", in.readInt(), 0, Wire.MAX_TRANSFER_BYTES);
  }

  /** A constant's code is its place in its enum. */
  static <E extends Enum<E>> E constant(ByteBuf in, E[] all) {
    return all[within("a constant", in.readByte(), 0, all.length - 1)];
  }

  @SuppressWarnings("EnumOrdinal") // Both ends have the same version of the protocol.
  static ByteBuf constant(ByteBuf out, Enum<?> constant) {
    return out.writeByte(constant.ordinal());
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
    Map<Long, Integer> numbers = new HashMap<>();
    for (Extent extent : extents) {
      RemoteSlab slab = extent.slab();
      Integer known = numbers.putIfAbsent(slab.id(), numbers.size());
      out.writeInt(known == null ? numbers.size() - 1 : known);
      if (known == null) {
        bytes(out.writeLong(slab.id()), slab.key());
        out.writeLong(slab.address()).writeInt(slab.size()).writeBoolean(slab.shared());
      }
      out.writeInt(extent.offset()).writeInt(extent.length());
    }
  }

  static void places(ByteBuf out, List<Place> places) {
    extents(out, places.stream().map(Place::extent).toList());
    places.forEach(place -> out.writeLong(place.position()));
  }
}
