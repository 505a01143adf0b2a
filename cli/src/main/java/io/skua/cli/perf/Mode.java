package io.skua.cli.perf;

import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.config.TransportSettings.Buffers;
import io.skua.transport.config.UcxPolicy;
import java.time.Duration;
import java.util.Locale;

/** A way for the bytes to move. */
enum Mode {
  GET,
  PUT,
  TCP;

  boolean usesUcx() {
    return this != TCP;
  }

  /** What an executor has by default, so that the figures are those of a real shuffle's links. */
  TransportSettings settings(boolean trustedFabric) {
    long registered = Buffers.DEFAULT.totalBytes() + Messages.WORKING_SET_BYTES;
    return new TransportSettings(
        new UcxPolicy(
            usesUcx() ? "" : "perf was asked for tcp", false, trustedFabric, "", registered, ""),
        this == PUT ? Access.PUT : Access.GET,
        Duration.ofSeconds(30),
        Buffers.DEFAULT,
        TransportSettings.DEFAULT_MAX_PEERS);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
