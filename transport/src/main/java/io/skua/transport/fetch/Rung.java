package io.skua.transport.fetch;

import io.skua.transport.block.BlockList;
import io.skua.transport.block.BlockStream;
import io.skua.transport.config.TransferPath;
import java.util.function.Function;

/** A rung that an engine adds to the ladder, such as its own block client. */
public interface Rung {
  TransferPath path();

  /**
   * Starts bringing some of a source's blocks. The reader's thread calls it, and then the stream.
   */
  BlockStream open(BlockList blocks);

  static Rung of(TransferPath path, Function<BlockList, BlockStream> open) {
    return new Rung() {
      @Override
      public TransferPath path() {
        return path;
      }

      @Override
      public BlockStream open(BlockList blocks) {
        return open.apply(blocks);
      }
    };
  }
}
