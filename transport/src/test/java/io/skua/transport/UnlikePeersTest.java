package io.skua.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.NewerUcx;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Via;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two processes that both have UCX, and could not use it with each other, settle on TCP. */
final class UnlikePeersTest {
  @AutoClose private static Node reader;

  @BeforeAll
  static void startReader() {
    reader = new Node(Via.GET, Node.PATIENT);
  }

  @Test
  @Tag("slow")
  void anotherUcxRelease() throws Exception {
    assertThat(reasonForTcp(NewerUcx.environment())).containsPattern("here and 1.22.* on the peer");
  }

  @Test
  void anotherUser() throws Exception {
    // The capability lets it read the class path, which may be in a private folder.
    String[] wrapper = {
      "setpriv", "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
    };
    assertThat(reasonForTcp(Map.of(), wrapper)).contains("the peer is uid 65534");
  }

  @Test
  void theSameUidInAnotherUserNamespace() throws Exception {
    assertThat(reasonForTcp(Map.of(), "unshare", "--map-current-user"))
        .contains("shared memory needs one user");
  }

  @Test
  void anotherContainer() throws Exception {
    assertThat(reasonForTcp(Map.of(), "unshare", "--ipc")).contains("in another container");
  }

  @Test
  void aSmallDevShm() throws Exception {
    String script = "mount -t tmpfs -o size=1m tmpfs /dev/shm && exec env \"$@\"";
    assertThat(reasonForTcp(Map.of(), "unshare", "--mount", "sh", "-c", script, "sh"))
        .contains("on the peer, /dev/shm has 1024 KiB free", "Enlarge it");
  }

  private static String reasonForTcp(Map<String, String> environment, String... wrapper)
      throws IOException, InterruptedException {
    ProcessBuilder trial = new ProcessBuilder(wrapper);
    trial.command().add("true");
    assumeTrue(trial.start().waitFor() == 0, "this user may not change namespaces or users");
    try (Owner owner = new Owner(Via.GET, Node.PATIENT, environment, wrapper)) {
      Peer peer = reader.peer(owner.port());
      long bytes = reader.readAll(peer, Content.blocks(Content.ARENA, 600_000));
      assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(TransferPath.TCP, bytes));
      owner.awaitNothingHeld();
      return peer.status().reason();
    }
  }
}
