/**
 * Internal. The reader's side: the links to a peer, the ladder between them, and pipelined fetches.
 */
@NullMarked
package io.skua.transport.client;

import org.jspecify.annotations.NullMarked;
