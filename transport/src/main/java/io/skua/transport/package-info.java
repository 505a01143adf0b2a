/**
 * Internal. Moves blocks between processes, by UCX or by TCP. {@link io.skua.transport.Transport}
 * is the way in. Internal to Skua.
 */
@NullMarked
package io.skua.transport;

import org.jspecify.annotations.NullMarked;
