package io.skua.transport.fetch;

import io.skua.transport.block.BlockList;
import io.skua.transport.link.Ask;
import io.skua.transport.link.Link;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Wire;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a reader has learnt of the blocks that it wants from one peer, seen as one run of bytes:
 * where each block ends, and where some bytes lie in the peer's memory. One thread uses it.
 */
final class Layout {
  private final BlockList blocks;
  private final long[] ends;
  private final Deque<Place> places = new ArrayDeque<>();
  private @Nullable Link placesLink;
  private int known;

  Layout(BlockList blocks) {
    this.blocks = blocks;
    ends = new long[blocks.size()];
  }

  /** How many blocks, from the first, have a known length. */
  int known() {
    return known;
  }

  /** For a block up to the first that is not known. */
  long startOf(int block) {
    return block == 0 ? 0 : ends[block - 1];
  }

  long knownBytes() {
    return startOf(known);
  }

  /** Takes the lengths of the blocks from {@code first} on, which must agree with those it has. */
  void learn(int first, long[] lengths) throws Link.Unavailable {
    for (int i = 0, block = first; i < lengths.length; i++, block++) {
      if (block == known) {
        ends[known++] = startOf(block) + lengths[i];
      } else if (ends[block] - startOf(block) != lengths[i]) {
        throw new Link.Unavailable(
            "block %d has %d bytes, not %d"
                .formatted(blocks.item(block), lengths[i], ends[block] - startOf(block)));
      }
    }
  }

  /** Takes the places that a link gave for a request that started at {@code origin}. */
  void learn(long origin, List<Place> given, Link link) {
    places.clear();
    placesLink = link;
    given.forEach(place -> places.add(new Place(origin + place.position(), place.extent())));
  }

  void forgetPlaces() {
    places.clear();
  }

  /** The block that holds a byte, which must be known. */
  int blockAt(long position) {
    int low = 0;
    for (int high = known - 1; low < high; ) {
      int middle = (low + high) >>> 1;
      if (ends[middle] > position) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /** How far it is to the next byte whose place this link can use. It forgets the earlier ones. */
  long distanceToPlace(long position, Link link) {
    while (!places.isEmpty()
        && places.element().position() + places.element().extent().length() <= position) {
      places.remove();
    }
    return places.isEmpty() || link != placesLink
        ? Long.MAX_VALUE
        : Math.max(0, places.element().position() - position);
  }

  /** Where the bytes from a position lie, which is at no distance from a place, up to a gap. */
  List<Extent> extentsFrom(long position, int maxBytes, boolean oneSlab) {
    List<Extent> extents = new ArrayList<>();
    long at = position;
    for (Place place : places) {
      Extent whole = place.extent();
      if (place.position() > at
          || at - position == maxBytes
          || (oneSlab && whole.slab().id() != places.element().extent().slab().id())) {
        break;
      }
      int skip = (int) (at - place.position());
      int length = (int) Math.min(whole.length() - skip, position + maxBytes - at);
      extents.add(
          length == whole.length()
              ? whole
              : new Extent(whole.slab(), whole.offset() + skip, length));
      at += length;
    }
    return extents;
  }

  /** Asks for known bytes, or for as many of them as one request can name. */
  Ask ask(long position, int bytes, Care care) {
    int first = blockAt(position);
    int end = Math.min(blockAt(position + bytes - 1) + 1, first + Wire.MAX_BLOCKS);
    int named = (int) Math.min(bytes, startOf(end) - position);
    return new Ask(blocks.range(first, end), position - startOf(first), named, care);
  }

  /** The next blocks whose lengths are not known, up to a count that one request can name. */
  BlockList unknown(int most) {
    return blocks.range(
        known, known + Math.min(blocks.size() - known, Math.min(most, Wire.MAX_BLOCKS)));
  }
}
