package io.skua.transport.server;

import io.skua.transport.block.BlockSource;
import java.util.Optional;

/** Whom a server serves. It is asked on an event loop, so it must not block. */
public interface Applications {
  /** A client that proves the secret may read these blocks, and no others. */
  record Grant(byte[] secret, BlockSource blocks, Share share) {}

  /** One application, which may have all of the server. */
  static Applications only(String name, byte[] secret, BlockSource blocks) {
    Grant grant = new Grant(secret, blocks, new Share(Integer.MAX_VALUE, Integer.MAX_VALUE));
    return asked -> asked.equals(name) ? Optional.of(grant) : Optional.empty();
  }

  Optional<Grant> find(String application);
}
