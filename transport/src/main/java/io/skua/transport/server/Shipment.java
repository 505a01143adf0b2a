package io.skua.transport.server;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockSource;
import io.skua.transport.block.ByteSink;
import io.skua.transport.block.Item;
import io.skua.transport.memory.BufferPool;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.memory.Region;
import io.skua.transport.memory.Slab;
import io.skua.transport.protocol.Checksums;
import io.skua.transport.protocol.Message.Extent;
import io.skua.transport.protocol.Message.Reply;
import io.skua.transport.protocol.Message.Request;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that answer one request, held in place until they have been delivered. Large pieces
 * that are in a host slab stay where they lie; the rest are gathered into a staging buffer.
 */
final class Shipment implements ByteSink, AutoCloseable {
  /** Below this, a copy costs less than an operation of its own. */
  private static final int MIN_IN_PLACE_BYTES = 8 << 10;

  private final Request request;
  private final BufferPool pool;
  private final Region staging;
  private final ByteBuffer staged;
  private final List<Region> regions = new ArrayList<>();
  private final List<Item> pinned = new ArrayList<>();
  private final long[] blockLengths;
  private int blocks;
  private int bytes;
  private int crc;
  private int stagedStart;
  private int stagedEnd;
  private boolean usedInPlace;
  private boolean holdsStaging = true;

  private Shipment(Request request, BufferPool pool, Region staging) {
    this.request = request;
    this.pool = pool;
    this.staging = staging;
    this.staged = staging.view();
    this.blockLengths = new long[request.blocks().size()];
  }

  /** Reads the blocks, which may wait for a disk. The staging buffer is taken over either way. */
  static Shipment assemble(Request request, BlockSource source, BufferPool pool, Region staging)
      throws IOException {
    Shipment shipment = new Shipment(request, pool, staging);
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
    BlockList list = request.blocks();
    int limit =
        request.direct() ? request.maxBytes() : Math.min(request.maxBytes(), staging.length());
    for (; blocks < list.size() && bytes < limit; blocks++) {
      Item item = open(source);
      if (item == null) {
        break;
      }
      usedInPlace = false;
      try {
        addBlock(item, limit);
      } finally {
        if (usedInPlace) {
          pinned.add(item);
        } else {
          item.release();
        }
      }
    }
    endStagedRun();
    if (stagedEnd == 0) {
      releaseStaging();
    }
    crc = request.checksum() ? Checksums.of(regions) : 0;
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

  private void addBlock(Item item, int limit) throws IOException {
    int firstPart = request.blocks().firstPart(blocks);
    long start = item.offsetOf(firstPart);
    long length = item.offsetOf(request.blocks().endPart(blocks)) - start;
    long skip = blocks == 0 ? request.offset() : 0;
    if (skip < 0 || skip > length) {
      throw new IOException("offset " + skip + " is outside a block of " + length + " bytes");
    }
    int piece = (int) Math.min(length - skip, limit - bytes);
    if (piece > 0) {
      item.read(firstPart, start + skip, piece, this);
    }
    blockLengths[blocks] = length;
    bytes += piece;
  }

  @Override
  public void take(Slab slab, int offset, int length) throws IOException {
    if (!request.direct() && (length < MIN_IN_PLACE_BYTES || slab.kind() != MemoryKind.HOST)) {
      slab.read(offset, reserve(length));
    } else {
      endStagedRun();
      regions.add(new Region(slab, offset, length));
      usedInPlace = true;
    }
  }

  @Override
  public ByteBuffer reserve(int length) throws IOException {
    if (request.direct()) {
      throw new IOException("the block does not lie in registered memory");
    }
    stagedEnd += length;
    return staged.limit(stagedEnd).position(stagedEnd - length);
  }

  private void endStagedRun() {
    if (stagedEnd > stagedStart) {
      regions.add(
          new Region(staging.slab(), staging.offset() + stagedStart, stagedEnd - stagedStart));
      stagedStart = stagedEnd;
    }
  }

  List<Region> regions() {
    return regions;
  }

  Reply reply(List<Extent> lease) {
    return new Reply(
        request.id(), request.delivery(), Arrays.copyOf(blockLengths, blocks), bytes, crc, lease);
  }

  private void releaseStaging() {
    if (holdsStaging) {
      holdsStaging = false;
      pool.release(staging);
    }
  }

  @Override
  public void close() {
    releaseStaging();
    pinned.forEach(Item::release);
    pinned.clear();
  }
}
