/** Internal. The fetch engine: asks ahead within a budget, and hands the blocks to a reader. */
@NullMarked
package io.skua.transport.fetch;

import org.jspecify.annotations.NullMarked;
