/**
 * Internal. What operators see: each executor's metrics, its reports to the driver, and their
 * totals.
 */
@NullMarked
package io.skua.spark.monitor;

import org.jspecify.annotations.NullMarked;
