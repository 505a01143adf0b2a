package io.skua.transport.harness;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.TransportSettings;
import io.skua.transport.config.TransportSettings.Access;
import io.skua.transport.config.TransportSettings.Buffers;
import io.skua.transport.config.UcxPolicy;
import java.time.Duration;

/** The links between two processes. */
public enum Via {
  GET,
  PUT,
  TCP;

  public static final int MAX_PEERS = 1000;

  /** The variable that stands in for the engine's setting. */
  public static final String DEVICES = "SKUA_TEST_DEVICES";

  /** The system property with the label of the path that UCX is expected to take. */
  public static final String UCX_PATH = "skua.test.ucxPath";

  public static TransferPath ucxPath() {
    return TransferPath.labelled(System.getProperty(UCX_PATH, "shm"));
  }

  public TransferPath path() {
    return this == TCP ? TransferPath.TCP : ucxPath();
  }

  public TransportSettings settings(Duration timeout) {
    int piece = Node.BUFFER_BYTES;
    Buffers buffers =
        new Buffers(piece, Node.RECEIVING_BUFFERS * piece, Node.STAGING_BUFFERS * piece);
    // Unless the fabric is asked for, UCX opens nothing that another host could reach.
    UcxPolicy policy =
        new UcxPolicy(
            this == TCP ? "test.ucx is false" : "",
            ucxPath() == TransferPath.UCX_TCP,
            ucxPath() != TransferPath.SHM,
            System.getenv().getOrDefault(DEVICES, ""),
            buffers.totalBytes(),
            "test.");
    return new TransportSettings(
        policy, this == PUT ? Access.PUT : Access.GET, timeout, buffers, MAX_PEERS);
  }
}
