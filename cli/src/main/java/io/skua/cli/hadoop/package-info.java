/** Internal. {@code skua demo hadoop} and {@code skua bench hadoop}. */
@NullMarked
package io.skua.cli.hadoop;

import org.jspecify.annotations.NullMarked;
