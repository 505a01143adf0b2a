/** Internal. The owner's side: answers requests for blocks with a stream, a lease or a put. */
@NullMarked
package io.skua.transport.server;

import org.jspecify.annotations.NullMarked;
