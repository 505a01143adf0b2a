/** Internal. An executor's map outputs, in the arena or in Spark's files. */
@NullMarked
package io.skua.spark.store;

import org.jspecify.annotations.NullMarked;
