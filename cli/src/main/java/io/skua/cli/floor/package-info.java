/** Internal. A shuffle that moves no bytes, to show how much of a job no shuffle can save. */
@NullMarked
package io.skua.cli.floor;

import org.jspecify.annotations.NullMarked;
