package io.skua.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.skua.transport.config.TransferPath;
import io.skua.transport.harness.Guest;
import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.NewerUcx;
import io.skua.transport.harness.PairMain;
import io.skua.transport.harness.Via;
import io.skua.ucp.UcpLibrary;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which UCX, and which of a host's Soft-RoCE cards, carry a transfer, and what Skua calls that. */
final class UcxSetUpsTest extends GuestSuite {
  private static final String SYSTEMS = "/usr/lib/x86_64-linux-gnu";
  private static final String NO_SHM = "export UCX_TLS=rc_verbs,ud_verbs\n";
  private static final String SECOND_CARD =
      Guest.ADD_SECOND_CARD + "trap '" + Guest.REMOVE_SECOND_CARD + "' EXIT\n";

  private Path folder;

  @BeforeEach
  void makeAFolder() throws IOException {
    folder = Files.createTempDirectory(shared, "case");
  }

  private static ProcessBuilder pair(Via via, boolean newerUcx) {
    Map<String, String> environment = newerUcx ? NewerUcx.environment() : Map.of();
    return Jvm.of(PairMain.class, TransferPath.RDMA, environment, via.name());
  }

  /** Runs a script in the guest, and then the command. What it mounts is for those two alone. */
  private String inGuest(String script, ProcessBuilder command) throws Exception {
    assumeFalse(
        Files.exists(Path.of("/sys/class/infiniband")), "only a guest's cards may be changed");
    String whole = "PATH=$PATH:/usr/sbin:/sbin\n" + script + "\n\"$@\"";
    command.command().addAll(0, List.of("unshare", "--mount", "sh", "-ec", whole, "sh"));
    return guest.assertPasses(command);
  }

  private String run(ProcessBuilder command) throws Exception {
    Process process = command.directory(folder.toFile()).start();
    try {
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      System.out.print(output);
      assertThat(process.waitFor()).as(output).isZero();
      return output;
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroy();
    }
  }

  @ParameterizedTest
  @CsvSource({"GET, false", "PUT, false", "GET, true", "PUT, true"})
  void peersOnOneHostLeaveTheCardAlone(Via via, boolean newerUcx) throws Exception {
    assertThat(inGuest("", pair(via, newerUcx))).contains("paths [SHM], cards [], reasons [, ]");
  }

  @Test
  void withoutTrustEachNodeWarnsOnceAndTheCardSendsNothing() throws Exception {
    String output = inGuest("", Jvm.of(PairMain.class, TransferPath.SHM, Map.of(), "GET"));

    assertThat(output).contains("paths [SHM]").doesNotContain("rdma-counter sent_pkts");
    assertThat(output.lines().filter(line -> line.contains("WARN")))
        .hasSize(2)
        .allMatch(line -> line.matches(".*Skua uses no RDMA.*set test.trustedFabric=true."));
  }

  @Test
  void twoCardsShareATransfer() throws Exception {
    assertThat(inGuest(SECOND_CARD + NO_SHM, pair(Via.GET, true)))
        .contains("paths [RDMA], cards [rxe0, rxe1]");
  }

  @Test
  void aLockedMemoryLimitThatSuitsOneCardIsTooLowForTwo() throws Exception {
    String limit = "set -- setpriv --bounding-set=-ipc_lock prlimit --memlock=100000000 \"$@\"";
    assertThat(inGuest(SECOND_CARD + limit, pair(Via.GET, false)))
        .contains("paths [SHM], cards []", "or use fewer than 2 devices");
  }

  /** Told to expect that many peers, UCX gives rc up for ud, as it gives a get to srd on EFA. */
  @ParameterizedTest
  @CsvSource({"UCX_TLS=ud_verbs, false", "UCX_NUM_EPS=1000, false", "UCX_NUM_EPS=1000, true"})
  void anEmulatedGetStepsDown(String setting, boolean newerUcx) throws Exception {
    assertThat(inGuest(NO_SHM + "export " + setting, pair(Via.GET, newerUcx)))
        .containsPattern("paths \\[TCP], cards \\[], reasons .*would emulate each get");
  }

  @Test
  void theJarsUcxReplacesOneWithoutVerbs() throws Exception {
    String hideModules = "mount -t tmpfs tmpfs " + SYSTEMS + "/ucx";
    assertThat(inGuest(NO_SHM + hideModules, withBundle(pair(Via.GET, false))))
        .contains("paths [RDMA], cards [rxe0]", "by rdma (UCX 1.22.", "uses the UCX in its jar");
  }

  @Test
  void theJarsUcxReplacesOneThatIsTooOld() throws Exception {
    ProcessBuilder command = withBundle(Jvm.of(PairMain.class, Map.of(), "GET"));
    assertThat(run(command)).contains("by shm (UCX ").doesNotContain("the UCX in its jar");

    String library = Files.readString(Path.of(SYSTEMS, "libucp.so.0"), ISO_8859_1);
    Files.writeString(
        folder.resolve("libucp.so.0"),
        library.replaceAll("1\\.\\d\\d\\.\\d(?=\0)", "1.12.1"),
        ISO_8859_1);
    command.environment().put("LD_LIBRARY_PATH", folder.toString());

    assertThat(run(command)).contains("by shm (UCX 1.22.", "release 1.12.1 is too old");
  }

  /** Gives it a binding that carries UCX 1.22, laid out as in a released jar. */
  private ProcessBuilder withBundle(ProcessBuilder command) throws Exception {
    assumeFalse(
        Files.notExists(Path.of(SYSTEMS, "libucp.so.0")), "the system's UCX is not Debian's");
    String script =
        """
        mkdir binding && cd binding
        if [ -d "$1" ]; then cp -r "$1"/. .; else "$3"/bin/jar -xf "$1"; fi
        mkdir -p io/skua/ucp/linux-amd64/ucx && cd io/skua/ucp/linux-amd64/ucx && mkdir rdma ucx
        cp "$2"/libnl-3.so.200 "$2"/libnl-route-3.so.200 "$2"/libibverbs.so.1 "$2"/libibverbs/librxe* rdma
        cp "$2"/libuc[mpst].so.0 . && cp "$2"/ucx/libuct_ib.so.0 ucx
        printf '%s\\n' rdma/libnl-3* rdma/libnl-route* rdma/libibverbs* rdma/librxe* lib* ucx/* >index
        """;
    Path binding =
        Path.of(UcpLibrary.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String newer = NewerUcx.environment().get("LD_LIBRARY_PATH");
    run(
        new ProcessBuilder(
                "sh",
                "-ec",
                script,
                "sh",
                binding.toString(),
                newer,
                System.getProperty("java.home"))
            .redirectErrorStream(true));
    List<String> words = command.command();
    int classPath = words.indexOf("-cp") + 1;
    words.set(classPath, folder.resolve("binding") + File.pathSeparator + words.get(classPath));
    return command;
  }
}
