/**
 * Internal. What a NodeManager and a reducer agree on, although they may run different releases.
 */
@NullMarked
package io.skua.hadoop.wire;

import org.jspecify.annotations.NullMarked;
