package io.skua.transport.link;

/** Who is asking. The secret must not be empty. */
public record Identity(String application, byte[] secret) {}
