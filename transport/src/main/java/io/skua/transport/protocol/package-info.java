/** Internal. The messages on a Netty connection, and their bytes. */
@NullMarked
package io.skua.transport.protocol;

import org.jspecify.annotations.NullMarked;
