/** Internal. The reducer's side: copies segments into Hadoop's merge. */
@NullMarked
package io.skua.hadoop.consumer;

import org.jspecify.annotations.NullMarked;
