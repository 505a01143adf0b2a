/** Internal. From a map task's records to a stored output. */
@NullMarked
package io.skua.spark.write;

import org.jspecify.annotations.NullMarked;
