/**
 * Internal. The format of the blocks that Skua's writer makes: checked, optionally compressed
 * frames.
 */
@NullMarked
package io.skua.spark.frame;

import org.jspecify.annotations.NullMarked;
