/**
 * Internal. Native memory that UCX can register: a few large slabs, lent out in pieces under a
 * budget.
 */
@NullMarked
package io.skua.transport.memory;

import org.jspecify.annotations.NullMarked;
