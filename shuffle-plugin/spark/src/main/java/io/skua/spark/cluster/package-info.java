/** Internal. An executor's place among its peers: its port, and how theirs are found. */
@NullMarked
package io.skua.spark.cluster;

import org.jspecify.annotations.NullMarked;
