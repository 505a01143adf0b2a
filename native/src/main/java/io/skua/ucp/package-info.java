/**
 * Internal. A thin binding of UCP, the high-level API of UCX, and its loading. Internal to Skua.
 */
@NullMarked
package io.skua.ucp;

import org.jspecify.annotations.NullMarked;
