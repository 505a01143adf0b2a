/** Internal. Skua's settings in Hadoop. */
@NullMarked
package io.skua.hadoop.config;

import org.jspecify.annotations.NullMarked;
