/** Internal. Starting UCX safely, and the one thread that drives it. */
@NullMarked
package io.skua.transport.ucx;

import org.jspecify.annotations.NullMarked;
