/** Internal. How two peers come to trust each other, and to agree on a path. */
@NullMarked
package io.skua.transport.handshake;

import org.jspecify.annotations.NullMarked;
