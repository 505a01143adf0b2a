package io.skua.transport.fetch;

import io.skua.transport.block.BlockList;
import io.skua.transport.peer.Peer;
import org.jspecify.annotations.Nullable;

/**
 * The blocks wanted from one owner, and the rungs by which they can come.
 *
 * @param peer the ladder of Skua's own links, or null for blocks that none of those can bring
 * @param last the engine's rung, for what the peer does not deliver. Without one, that is reported
 *     by a {@link PeerFailedException}.
 */
public record Source(BlockList blocks, @Nullable Peer peer, @Nullable Rung last) {}
