/** Internal. The NodeManager's side: serves each job its own map outputs. */
@NullMarked
package io.skua.hadoop.provider;

import org.jspecify.annotations.NullMarked;
