package io.skua.transport.server;

import static java.util.Objects.requireNonNull;

import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.FileBytes;
import io.skua.transport.block.Item;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Pool;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Checksums;
import io.skua.transport.protocol.Message.Care;
import io.skua.transport.protocol.Message.Delivery;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Place;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.protocol.Message.Request;
import io.skua.transport.ucx.UcxMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one request, with its bytes held in place until they have been delivered. Large
 * runs stay where they lie, in a host slab or, for the kernel to send, in a file. The rest is
 * gathered into a staging buffer. One thread at a time uses it.
 */
final class Shipment implements ByteSink, AutoCloseable {
  /** Below this, a copy costs less than an operation of its own. */
  static final int MIN_IN_PLACE_BYTES = 8 << 10;

  private static final int MIN_SENDFILE_BYTES = 32 << 10;

  private final Request request;
  private final List<Region> regions = new ArrayList<>();
  private final List<Item> pinned = new ArrayList<>();
  private final List<Item> downloading = new ArrayList<>();

  /** Runs on a GPU that belong at the end of the staged bytes, and are copied together. */
  private final List<Region> downloads = new ArrayList<>();

  private final Payload payload = new Payload();
  private final Places places = new Places();
  private final long[] blockLengths;
  private Pool.@Nullable Loan staging;
  private final ByteBuffer staged;
  private int stagedStart;
  private int stagedEnd;
  private int blocks;
  private int bytes;
  private int crc;

  // What has become of the bytes of the item that is being read.
  private boolean usedInPlace;
  private boolean downloaded;

  private Shipment(Request request, Pool.@Nullable Loan staging) {
    this.request = request;
    this.staging = staging;
    staged = staging == null ? ByteBuffer.allocate(0) : staging.region().view();
    blockLengths = new long[request.blocks().size()];
  }

  /**
   * Reads the blocks, which may wait for a disk. The staging buffer is taken over either way. Only
   * a direct request has none.
   */
  static Shipment assemble(Request request, BlockSource source, Pool.@Nullable Loan staging)
      throws IOException {
    Shipment shipment = new Shipment(request, staging);
    boolean whole = false;
    try {
      shipment.fill(source);
      whole = true;
      return shipment;
    } finally {
      if (!whole) {
        shipment.close();
      }
    }
  }

  private void fill(BlockSource source) throws IOException {
    for (long position = 0; blocks < blockLengths.length && !places.isFull(); blocks++) {
      Item item = open(source);
      if (item == null) {
        break;
      }
      usedInPlace = false;
      downloaded = false;
      try {
        position += addBlock(item, position);
      } finally {
        if (usedInPlace) {
          pinned.add(item);
        } else if (downloaded) {
          downloading.add(item);
        } else {
          item.release();
        }
      }
    }
    endStagedRun();
    crc = request.care() == Care.CHECKSUM ? Checksums.of(regions) : 0;
    if (stagedEnd == 0) {
      surrenderStaging();
    } else {
      requireNonNull(staging).keep(stagedEnd);
    }
  }

  /** A block that cannot be opened ends the shipment, and fails the request that starts with it. */
  private @Nullable Item open(BlockSource source) throws IOException {
    try {
      return source.open(request.blocks(), blocks);
    } catch (IOException e) {
      if (blocks == 0) {
        throw e;
      }
      return null;
    }
  }

  /** Returns how many of the block's bytes the request covers. The first place ends the piece. */
  private long addBlock(Item item, long position) throws IOException {
    int firstPart = request.blocks().firstPart(blocks);
    long start = item.offsetOf(firstPart);
    long length = item.offsetOf(request.blocks().endPart(blocks)) - start;
    long skip = blocks == 0 ? request.offset() : 0;
    if (skip < 0 || skip > length) {
      throw new IOException("offset " + skip + " is outside a block of " + length + " bytes");
    }
    blockLengths[blocks] = length;
    long wanted = length - skip;
    if (request.care() == Care.SELF_CHECKED_PLACES && wanted >= MIN_IN_PLACE_BYTES) {
      places.locate(item, firstPart, start + skip, wanted, position);
    }
    int piece = places.isEmpty() ? (int) Math.min(wanted, request.maxBytes() - bytes) : 0;
    if (piece > 0) {
      item.read(firstPart, start + skip, piece, this);
      bytes += piece;
    }
    return wanted;
  }

  @Override
  public void take(Slab slab, int offset, int length) throws IOException {
    boolean onGpu = slab.kind() != MemoryKind.HOST;
    if (request.care() == Care.DIRECT || (!onGpu && length >= MIN_IN_PLACE_BYTES)) {
      endStagedRun();
      add(new Region(slab, offset, length), false);
      usedInPlace = true;
    } else if (onGpu) {
      downloads.add(new Region(slab, offset, length));
      downloaded = true;
    } else {
      slab.read(offset, reserve(length));
    }
  }

  private void download() throws IOException {
    if (!downloads.isEmpty()) {
      Region all = requireNonNull(staging).region();
      Region rest = new Region(all.slab(), all.offset() + stagedEnd, all.length() - stagedEnd);
      downloads.get(0).slab().device().gather(downloads, rest);
      stagedEnd += downloads.stream().mapToInt(Region::length).sum();
      downloads.clear();
    }
    releaseAll(downloading);
  }

  private static void releaseAll(List<Item> items) {
    items.forEach(Item::release);
    items.clear();
  }

  @Override
  public void take(FileBytes file, long position, int length) throws IOException {
    boolean unseen = request.delivery() == Delivery.STREAM && request.care() != Care.CHECKSUM;
    if (unseen && length >= MIN_SENDFILE_BYTES) {
      endStagedRun();
      payload.add(file, position, length);
      usedInPlace = true;
    } else {
      file.read(position, reserve(length));
    }
  }

  @Override
  public ByteBuffer reserve(int length) throws IOException {
    if (staging == null) {
      throw new IOException("the block does not lie in registered memory");
    }
    download();
    stagedEnd += length;
    return staged.limit(stagedEnd).position(stagedEnd - length);
  }

  private void endStagedRun() throws IOException {
    download();
    if (staging != null && stagedEnd > stagedStart) {
      Region all = staging.region();
      add(new Region(all.slab(), all.offset() + stagedStart, stagedEnd - stagedStart), true);
      stagedStart = stagedEnd;
    }
  }

  private void add(Region region, boolean isStaged) {
    regions.add(region);
    if (request.delivery() == Delivery.STREAM) {
      payload.add(region.view(), isStaged);
    }
  }

  /** The piece, unless it is streamed. */
  List<Region> regions() {
    return regions;
  }

  /** All that UCX must have registered before the reply can describe it. */
  List<Region> exposed() {
    List<Region> all = new ArrayList<>(regions);
    all.addAll(places.regions());
    return all;
  }

  Reply lease(UcxMemory memory) throws IOException {
    List<Extent> lease = new ArrayList<>(regions.size());
    for (Region region : regions) {
      lease.add(memory.extentOf(region));
    }
    return reply(lease, places.describe(memory));
  }

  Reply reply(List<Extent> lease, List<Place> located) {
    long[] lengths = Arrays.copyOf(blockLengths, blocks);
    return new Reply(request.id(), request.delivery(), lengths, bytes, crc, lease, located);
  }

  /** The reply and the piece, for the connection. */
  Payload stream() {
    return payload.after(reply(List.of(), List.of()));
  }

  /** How much was gathered, whether or not the buffer has been surrendered since. */
  int stagedBytes() {
    return stagedEnd;
  }

  /**
   * Gives the staging buffer back, even before delivery. What is still to be streamed moves to the
   * heap. A get or put that is still running may bring wrong bytes, so its reader is told.
   */
  void surrenderStaging() {
    if (staging != null) {
      if (stagedEnd > 0) {
        payload.moveToHeap();
      }
      staging.end();
      staging = null;
    }
  }

  boolean hasLapsed() {
    return stagedEnd > 0 && staging == null;
  }

  @Override
  public void close() {
    stagedEnd = 0;
    surrenderStaging();
    releaseAll(pinned);
    releaseAll(downloading);
  }
}
