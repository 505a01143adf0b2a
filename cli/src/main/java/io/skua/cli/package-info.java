/** Internal. The {@code skua} command: its entry point, and what its subcommands share. */
@NullMarked
package io.skua.cli;

import org.jspecify.annotations.NullMarked;
