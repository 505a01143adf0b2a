/** Internal. What differs between the releases of Spark that one jar serves. */
@NullMarked
package io.skua.spark.compat;

import org.jspecify.annotations.NullMarked;
