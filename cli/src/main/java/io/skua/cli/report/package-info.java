/** Internal. Turns measured rounds into paired ratios, and those into a table, JSON and a chart. */
@NullMarked
package io.skua.cli.report;

import org.jspecify.annotations.NullMarked;
