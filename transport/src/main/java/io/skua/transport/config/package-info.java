/** Internal. The transport's settings, and the names of its paths. */
@NullMarked
package io.skua.transport.config;

import org.jspecify.annotations.NullMarked;
