/**
 * Internal. The commands {@code bench} and {@code demo}, and the interleaved rounds that they run.
 */
@NullMarked
package io.skua.cli.bench;

import org.jspecify.annotations.NullMarked;
