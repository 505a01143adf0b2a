/**
 * The public API for engines whose blocks are already in native memory, on a GPU or on the host.
 * Start at {@link io.skua.blocks.Exchange}.
 */
@NullMarked
package io.skua.blocks;

import org.jspecify.annotations.NullMarked;
