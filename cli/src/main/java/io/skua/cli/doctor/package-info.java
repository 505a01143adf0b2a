/**
 * Internal. {@code skua doctor}: which path a host or a cluster can use, and what is in the way.
 */
@NullMarked
package io.skua.cli.doctor;

import org.jspecify.annotations.NullMarked;
