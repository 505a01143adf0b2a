package io.skua.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Private network, IPC and mount namespaces for one application. What the kernel counts or keeps in
 * them is that application's alone, and a test can break them without touching the host.
 *
 * <p>Where namespaces are forbidden, commands run on the host, and whatever needs isolation skips
 * its test.
 */
public final class Sandbox implements AutoCloseable {
  private static final List<String> NAMESPACES = List.of("--net", "--ipc", "--mount", "--uts");
  private static final String RDMA_DEVICES = "/dev/infiniband";
  private static final boolean ROOT = new UnixSystem().getUid() == 0;
  private static final Optional<String> REFUSAL = probe();

  /** Keeps the namespaces alive, and ends with this JVM because it reads a pipe from it. */
  private final Process keeper;

  private final Path scratch;

  private Sandbox(Process keeper, Path scratch) {
    this.keeper = keeper;
    this.scratch = scratch;
  }

  public static Sandbox open(Path scratch) throws IOException, InterruptedException {
    String[] keep = {"sh", "-c", "echo; exec cat"};
    Process keeper = new ProcessBuilder(isAvailable() ? unshare(keep) : List.of(keep)).start();
    Sandbox sandbox = new Sandbox(keeper, scratch);
    // Until the keeper has spoken, its namespaces may still be the host's.
    if (keeper.inputReader(UTF_8).readLine() == null) {
      throw new IOException(
          "unshare failed: " + new String(keeper.getErrorStream().readAllBytes(), UTF_8));
    }
    if (isAvailable()) {
      sandbox.furnish();
    }
    return sandbox;
  }

  /** Skips the calling test on a host that forbids namespaces. */
  public static void assumeAvailable() {
    assumeTrue(isAvailable(), () -> "This test needs namespaces: " + REFUSAL.orElseThrow());
  }

  static boolean isAvailable() {
    return REFUSAL.isEmpty();
  }

  /** Makes connections to these TCP ports fail at once. Listening on them still works. */
  public void blockPorts(int first, int last) throws IOException, InterruptedException {
    // The rule that delivers local traffic comes first, and has to make way.
    run("ip", "rule", "add", "priority", "2", "lookup", "local");
    run("ip", "rule", "delete", "priority", "0");
    run(
        "ip",
        "rule",
        "add",
        "priority",
        "1",
        "ipproto",
        "tcp",
        "dport",
        first + "-" + last,
        "unreachable");
  }

  /** Removes the system's UCX, as if it had never been installed. */
  public void hideUcx() throws IOException, InterruptedException {
    Map<Path, Set<Path>> byFolder = new HashMap<>();
    for (String line :
        run("/sbin/ldconfig", "-p").lines().filter(l -> l.contains(" => ")).toList()) {
      Path library = Path.of(line.substring(line.indexOf('/')));
      if (library.getFileName().toString().matches("libuc[mpst]\\.so.*")) {
        byFolder
            .computeIfAbsent(library.getParent().toRealPath(), folder -> new HashSet<>())
            .add(library.getFileName());
      }
    }
    for (Map.Entry<Path, Set<Path>> folder : byFolder.entrySet()) {
      Path layer = Files.createTempDirectory(scratch, "whiteouts");
      run("mount", "-t", "tmpfs", "tmpfs", layer.toString());
      for (Path name : folder.getValue()) {
        // To an overlay, the device 0:0 means that the file below it is deleted.
        run("mknod", layer.resolve(name).toString(), "c", "0", "0");
      }
      run(
          "mount",
          "-t",
          "overlay",
          "overlay",
          "-o",
          "lowerdir=" + layer + ":" + folder.getKey(),
          folder.getKey().toString());
    }
  }

  /** Gives a folder of the run a small disk of its own. */
  public void limitSpace(String folder, String size) throws IOException, InterruptedException {
    run("mount", "-t", "tmpfs", "-o", "size=" + size, "tmpfs", folder);
  }

  /** All the traffic so far: there is no other interface. */
  long loopbackBytes() throws IOException, InterruptedException {
    String statistics = run("ip", "-json", "-statistics", "link", "show", "lo");
    return new ObjectMapper().readTree(statistics).requiredAt("/0/stats64/rx/bytes").asLong();
  }

  /** The POSIX and System V segments that exist now. */
  List<String> sharedMemory() throws IOException, InterruptedException {
    return Stream.concat(
            run("find", "/dev/shm", "-mindepth", "1").lines(),
            run("cat", "/proc/sysvipc/shm").lines().skip(1))
        .toList();
  }

  /** The command line that runs {@code command} in here, with no process in between. */
  List<String> enter(Path workingDirectory, List<String> command) {
    return enter(NAMESPACES, workingDirectory, command);
  }

  /** The same, but with the host's network and RDMA devices: only the files are those of here. */
  List<String> enterFiles(Path workingDirectory, List<String> command)
      throws IOException, InterruptedException {
    if (Files.isDirectory(Path.of(RDMA_DEVICES))) {
      run("umount", RDMA_DEVICES);
    }
    return enter(List.of("--mount"), workingDirectory, command);
  }

  private List<String> enter(List<String> namespaces, Path workingDirectory, List<String> command) {
    List<String> line = new ArrayList<>();
    if (isAvailable()) {
      line.addAll(List.of("nsenter", "--target", Long.toString(keeper.pid())));
      line.addAll(namespaces);
      line.addAll(asItsRoot());
    }
    line.addAll(List.of("env", "--chdir", workingDirectory.toString()));
    line.addAll(command);
    return line;
  }

  @Override
  public void close() {
    keeper.destroyForcibly();
  }

  /** What {@code nsenter} needs for root's rights in a sandbox. */
  static List<String> asItsRoot() {
    return ROOT ? List.of() : List.of("--user", "--preserve-credentials");
  }

  private void furnish() throws IOException, InterruptedException {
    run("ip", "link", "set", "lo", "up");
    // No name server can be reached, and Spark resolves its own host name.
    run("hostname", "localhost");
    // With an RDMA device in sight, UCX would use it even within one host.
    for (String folder : List.of("/dev/shm", RDMA_DEVICES)) {
      if (Files.isDirectory(Path.of(folder))) {
        run("mount", "-t", "tmpfs", "tmpfs", folder);
      }
    }
  }

  /** Runs a command in here, in the folder of the run. */
  public String run(String... command) throws IOException, InterruptedException {
    assumeAvailable();
    return Command.output(Duration.ofMinutes(5), enter(scratch, List.of(command)));
  }

  private static List<String> unshare(String... command) {
    List<String> line =
        new ArrayList<>(ROOT ? List.of("unshare") : List.of("unshare", "--map-root-user"));
    line.addAll(NAMESPACES);
    line.addAll(List.of(command));
    return line;
  }

  private static Optional<String> probe() {
    try {
      Command.output(Duration.ofMinutes(1), unshare("ip", "link", "set", "lo", "up"));
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
