/** Internal. Runs MapReduce jobs on a small YARN cluster, in a process that has Hadoop's jars. */
@NullMarked
package io.skua.cli.yarn;

import org.jspecify.annotations.NullMarked;
