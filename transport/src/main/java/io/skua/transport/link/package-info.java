/** Internal. The ways in which a piece comes from a peer, and how each is opened. */
@NullMarked
package io.skua.transport.link;

import org.jspecify.annotations.NullMarked;
