/**
 * Internal. {@code skua perf}: the transport alone, between two processes, with no engine around
 * it.
 */
@NullMarked
package io.skua.cli.perf;

import org.jspecify.annotations.NullMarked;
