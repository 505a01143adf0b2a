/** Internal. Which link to a peer is in use, and when a better one is tried. */
@NullMarked
package io.skua.transport.peer;

import org.jspecify.annotations.NullMarked;
