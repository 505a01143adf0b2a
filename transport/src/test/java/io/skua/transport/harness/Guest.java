package io.skua.transport.harness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs commands one after another under one {@code bin/with-rdma}. A guest then boots once, and its
 * later JVMs start on code that the emulator has already translated.
 */
public final class Guest implements AutoCloseable {
  /** A card on another network. Outside a guest, the script fails before it changes anything. */
  public static final String ADD_SECOND_CARD =
      """
      PATH=$PATH:/usr/sbin:/sbin
      ip link show roce0 >/dev/null
      ip link add roce1 up mtu 9000 type dummy
      ip address add 198.51.100.1/24 dev roce1
      rdma link add rxe1 type rxe netdev roce1
      until grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state; do sleep 0.1; done
      """;

  public static final String REMOVE_SECOND_CARD =
      "PATH=$PATH:/usr/sbin:/sbin; rdma link delete rxe1; ip link delete roce1";

  private static final int NO_DEVICE = 77;

  /** The files are in the working folder, which a guest shares. */
  private static final String LOOP =
      """
      while true; do
        if [ -e job ]; then
          mv job running
          "$0" sh -e running >output 2>&1
          echo $? >ending
          mv ending status
        fi
        sleep 0.5
      done
      """;

  /** A guest is ended after twenty minutes, so an older one than this gets no further command. */
  private static final Duration USEFUL_LIFE = Duration.ofMinutes(8);

  private final Path folder;
  private Process process;
  private Instant fitUntil = Instant.MIN;

  /** It boots for its first command. */
  public Guest(Path folder) {
    this.folder = folder;
  }

  private void boot() throws IOException {
    close();
    Files.deleteIfExists(folder.resolve("job"));
    String withRdma = System.getProperty("skua.root") + "/bin/with-rdma";
    process =
        new ProcessBuilder(
                "env", "SKUA_GUEST_CPUS=1", "timeout", "20m", withRdma, "sh", "-c", LOOP, withRdma)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    fitUntil = Instant.now().plus(USEFUL_LIFE);
  }

  /** Returns what the command printed, and how far the device's counters moved meanwhile. */
  public String assertPasses(ProcessBuilder command) throws IOException, InterruptedException {
    Stream<String> variables =
        command.environment().entrySet().stream()
            .filter(variable -> !variable.getValue().equals(System.getenv(variable.getKey())))
            .map(Object::toString);
    String line =
        Stream.concat(variables, command.command().stream())
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(joining(" ", "exec env ", "\n"));
    if (Instant.now().isAfter(fitUntil) || !process.isAlive()) {
      boot();
    }
    Path status = folder.resolve("status");
    Files.deleteIfExists(status);
    Files.move(
        Files.writeString(folder.resolve("next"), line),
        folder.resolve("job"),
        StandardCopyOption.ATOMIC_MOVE);
    while (Files.notExists(status)) {
      if (process.waitFor(200, MILLISECONDS)) {
        String log = Files.readString(folder.resolve("log")).strip();
        assumeFalse(process.exitValue() == NO_DEVICE, log);
        throw new IOException("bin/with-rdma ended with " + process.exitValue() + ": " + log);
      }
    }
    String output = Files.readString(folder.resolve("output"));
    System.out.print(output);
    assertThat(Files.readString(status).strip()).as(output).isEqualTo("0");
    return output;
  }

  @Override
  public void close() {
    if (process == null) {
      return;
    }
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroy();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }
}
