package io.skua.transport;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Content;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.Node;
import io.skua.transport.harness.Owner;
import io.skua.transport.harness.Via;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** However UCX fails to start on an owner, the owner lives, says why, and serves by TCP. */
final class UcxStartTest {
  @AutoClose private static Node reader;
  @TempDir Path folder;

  @BeforeAll
  static void startReader() {
    reader = new Node(Via.GET, Node.PATIENT);
  }

  private static String assertServesBy(TransferPath path, Owner owner) throws IOException {
    long fallbacks = reader.fallbacks();
    Peer peer = reader.peer(owner.port());
    assertThat(reader.readAll(peer, Content.blocks(Content.ARENA, 600_000))).isEqualTo(600_000);
    assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(path, 600_000L));
    assertThat(reader.fallbacks() - fallbacks).isEqualTo(path == TransferPath.TCP ? 1 : 0);
    owner.awaitNothingHeld();
    return peer.status().reason();
  }

  private static Owner owner(String variable, Object value) throws IOException {
    return new Owner(Via.GET, Node.PATIENT, Map.of(variable, value.toString()));
  }

  @ParameterizedTest
  @CsvSource({
    "UCX_TLS, rc_verbs, UCX_TLS=rc_verbs.*posix",
    "UCX_TLS, tcp, UCX_TLS=tcp.*tcp needs test.ucxTcp=true",
    "UCX_MM_SEG_SIZE, 128k, UCX_POSIX_SEG_SIZE=32K.*here.*UCX_POSIX_SEG_SIZE=128K",
    "UCX_MM_FIFO_SIZE, many, ucp_(init|worker_create)"
  })
  void aSettingThatCannotWorkIsNamed(String variable, String value, String reason)
      throws IOException {
    assumeTrue(Via.ucxPath() == TransferPath.SHM, "these settings are about shared memory");
    try (Owner owner = owner(variable, value)) {
      assertThat(assertServesBy(TransferPath.TCP, owner)).containsPattern(reason);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "UCX_POSIX_SEG_SIZE=128k, UCX_POSIX_SEG_SIZE=32K.*here.*UCX_POSIX_SEG_SIZE=128K",
    "UCX_TLS=rc_verbs, UCX_TLS=rc_verbs selects no"
  })
  void aSettingInUcxConfCountsToo(String line, String reason) throws IOException {
    assumeTrue(Via.ucxPath() == TransferPath.SHM, "these settings are about shared memory");
    Files.writeString(folder.resolve("ucx.conf"), line + "\n");
    try (Owner owner = owner("UCX_CONFIG_DIR", folder)) {
      assertThat(assertServesBy(TransferPath.TCP, owner)).containsPattern(reason);
    }
  }

  @Test
  void anUnmatchedDeviceDoesNotCostSharedMemory() throws IOException {
    assumeTrue(Via.ucxPath() == TransferPath.SHM, "the reader does not use shared memory");
    try (Owner owner = owner("UCX_NET_DEVICES", "no_such_card:1")) {
      assertServesBy(TransferPath.SHM, owner);
    }
  }

  @Test
  void aPeerThatIsStillStartingIsWaitedFor() throws IOException {
    try (Node slow = new Node(Via.GET, Node.PATIENT)) {
      Peer peer = reader.peer(slow.listen());
      assumeTrue(slow.isStartingUcx(), "this machine stalled for as long as UCX takes to start");

      long bytes = reader.readAll(peer, Content.blocks(Content.ARENA, 600_000));

      assertThat(reader.takeBytesByPath()).isEqualTo(Map.of(Via.ucxPath(), bytes));
    }
  }

  @Test
  void aLibraryThatIsNotUcx() throws Exception {
    try (Owner owner = owner("LD_LIBRARY_PATH", libraryThatOnLoad(""))) {
      assertThat(assertServesBy(TransferPath.TCP, owner)).contains("on the peer, UCX did not load");
    }
  }

  @Test
  void aLibraryThatSegfaults() throws Exception {
    try (Owner owner = owner("LD_LIBRARY_PATH", libraryThatOnLoad("*(volatile int*) 0 = 1;"))) {
      assertThat(assertServesBy(TransferPath.TCP, owner)).contains("UCX crashed with status");
      assertThat(loaded()).exists();
    }
  }

  @Test
  void aLibraryThatHangs() throws Exception {
    Map<String, String> environment = Map.of("LD_LIBRARY_PATH", hangingLibrary());
    try (Owner owner = new Owner(Via.GET, Duration.ofSeconds(4), environment)) {
      assertThat(assertServesBy(TransferPath.TCP, owner)).contains("UCX did not start within");
      Node.eventually().until(() -> owner.children().findAny().isEmpty());
      assumeTrue(Files.exists(loaded()), "this machine is too busy to reach the library in time");
    }
  }

  @Test
  @Tag("slow")
  void aTrialThatHangsEndsByItselfIfItsParentDies() throws Exception {
    Map<String, String> environment = Map.of("LD_LIBRARY_PATH", hangingLibrary());
    Class<?> main = Class.forName("io.skua.transport.ucx.UcxTrial");
    Process trial =
        Jvm.of(main, environment, "1500", "false", "false", "", "0", "test.", "false").start();
    try {
      assertThat(trial.waitFor(Node.PATIENT.toSeconds(), SECONDS)).as("ended").isTrue();
      assertThat(trial.exitValue()).isNotZero();
      assumeTrue(Files.exists(loaded()), "this machine is too busy to reach the library in time");
    } finally {
      trial.destroyForcibly();
    }
  }

  private Path loaded() {
    return folder.resolve("loaded");
  }

  private String hangingLibrary() throws Exception {
    return libraryThatOnLoad("for (int i = 0; i < 120; i++) sleep(1);");
  }

  /** Returns the folder that the library is in. */
  private String libraryThatOnLoad(String statements) throws Exception {
    Files.writeString(
        folder.resolve("ucp.cc"),
        """
        #include <fcntl.h>
        #include <unistd.h>
        __attribute__((constructor)) static void load() { creat("%s", 0600); %s }
        """
            .formatted(loaded(), statements));
    ProcessBuilder compiler =
        new ProcessBuilder("g++", "-shared", "-fPIC", "ucp.cc", "-o", "libucp.so.0");
    assertThat(compiler.directory(folder.toFile()).start().waitFor()).isZero();
    return folder.toString();
  }
}
