/**
 * Internal. The Spark application that the tests submit. It knows nothing of Skua.
 *
 * <p>One jar runs on Scala 2.12 and 2.13, so this package calls no Spark method that has a {@code
 * Seq} in its signature.
 */
package io.skua.it.app;
