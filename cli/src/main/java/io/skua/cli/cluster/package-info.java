/** Internal. Configures, starts, commands and ends each contender's Spark application. */
@NullMarked
package io.skua.cli.cluster;

import org.jspecify.annotations.NullMarked;
