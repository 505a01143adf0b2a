/** Internal. What an engine and the transport share: how blocks are named, stored and read. */
@NullMarked
package io.skua.transport.block;

import org.jspecify.annotations.NullMarked;
