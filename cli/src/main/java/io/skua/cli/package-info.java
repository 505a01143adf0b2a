/** Internal. What the subcommands of {@code skua} share. */
@NullMarked
package io.skua.cli;

import org.jspecify.annotations.NullMarked;
