/**
 * Internal. What runs in a contender's Spark driver: it takes requests and measures one job at a
 * time.
 */
@NullMarked
package io.skua.cli.driver;

import org.jspecify.annotations.NullMarked;
