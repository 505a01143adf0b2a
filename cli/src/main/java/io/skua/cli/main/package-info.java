/** Internal. The entry point of the {@code skua} command. */
@NullMarked
package io.skua.cli.main;

import org.jspecify.annotations.NullMarked;
