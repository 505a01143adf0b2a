/**
 * Internal. The {@code spark.shuffle.skua.*} settings, and what Spark's own settings mean for Skua.
 */
@NullMarked
package io.skua.spark.config;

import org.jspecify.annotations.NullMarked;
