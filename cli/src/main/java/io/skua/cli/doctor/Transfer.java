package io.skua.cli.doctor;

/**
 * What came of one real transfer.
 *
 * @param path {@code stock} if none of Skua's own worked
 * @param reason why it did not take UCX, or empty
 */
record Transfer(String path, String reason, long megabytesPerSecond) {}
