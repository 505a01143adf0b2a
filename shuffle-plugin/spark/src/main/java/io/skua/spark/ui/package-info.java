/** Internal. The Skua tab of Spark's web UI. It is drawn on the driver, and has no scripts. */
@NullMarked
package io.skua.spark.ui;

import org.jspecify.annotations.NullMarked;
