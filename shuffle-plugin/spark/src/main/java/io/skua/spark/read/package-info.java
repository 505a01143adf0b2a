/** Internal. From blocks, wherever they are, to a reduce task's records. */
@NullMarked
package io.skua.spark.read;

import org.jspecify.annotations.NullMarked;
