/** Internal. The benchmark's Spark jobs, each of which boils its output down to a digest. */
@NullMarked
package io.skua.cli.workload;

import org.jspecify.annotations.NullMarked;
