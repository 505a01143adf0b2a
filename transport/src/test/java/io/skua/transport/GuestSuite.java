package io.skua.transport;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Guest;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests that need an RDMA device. Each subclass gets a {@link Guest} of its own. */
@Tag("slow")
@Timeout(1260)
abstract class GuestSuite {
  /** A guest caches what it has seen of the host's files, except in this folder. */
  @TempDir static Path shared;

  static Guest guest;

  @BeforeAll
  static void prepareAGuest() {
    guest = new Guest(shared);
  }

  @AfterAll
  static void stop() {
    guest.close();
  }

  /** The environment of a UCX that has the device and no shared memory. */
  static Map<String, String> onlyVerbs(boolean newerUcx) {
    Map<String, String> environment = new HashMap<>(newerUcx ? NewerUcx.environment() : Map.of());
    environment.put("UCX_TLS", "rc_verbs,ud_verbs");
    return environment;
  }

  /** Runs a test class where the device is, and returns what it printed. */
  static String assertPasses(Map<String, String> environment, String suite) throws Exception {
    return guest.assertPasses(Jvm.of(LinksTest.class, TransferPath.RDMA, environment, suite));
  }
}
