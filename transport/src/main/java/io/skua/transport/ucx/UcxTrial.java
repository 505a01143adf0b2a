package io.skua.transport.ucx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import io.skua.transport.config.UcxPolicy;
import io.skua.ucp.Binding;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpException;
import io.skua.ucp.UcpLibrary;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts UCX in a short-lived child process, to choose its transports. A UCX that crashes or hangs
 * while it initializes then costs a reason in the log, rather than the engine's process.
 */
final class UcxTrial {
  /** The child's answer: the transports, then the obstacle. */
  private static final Pattern RESULT = Pattern.compile("skua\\[(.*?)](.*)");

  /** The child's first words. A crash and a JVM that cannot start both end with status 1. */
  private static final String STARTED = "skua-started";

  private UcxTrial() {}

  /** Runs in the parent. */
  static TransportChoice run(UcxPolicy policy, Duration timeout)
      throws IOException, InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-cp",
                locationOf(UcxTrial.class) + File.pathSeparator + locationOf(UcpLibrary.class),
                UcxTrial.class.getName(),
                String.valueOf(timeout.toMillis()),
                String.valueOf(policy.allowTcp()),
                String.valueOf(policy.allowFabric()),
                policy.devices(),
                String.valueOf(policy.registeredBytes()),
                policy.settingPrefix())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    // The engine's agents and heap sizes are not meant for this JVM.
    command
        .environment()
        .keySet()
        .removeAll(List.of("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"));
    command.environment().put("UCX_LOG_FILE", "stderr");
    Process child = command.start();
    try {
      return await(child, timeout);
    } finally {
      child.destroyForcibly();
    }
  }

  private static TransportChoice await(Process child, Duration timeout)
      throws IOException, InterruptedException {
    String advice = " in a trial process. Run \"ucx_info -d\" on this host to see why";
    if (!child.waitFor(timeout.toMillis(), MILLISECONDS)) {
      return TransportChoice.unusable(
          "UCX did not start within " + timeout.toMillis() + " ms" + advice);
    }
    // The JVM itself may print first.
    String output = new String(child.getInputStream().readAllBytes(), UTF_8);
    if (!output.contains(STARTED)) {
      return TransportChoice.unusable(
          "the JVM that tries UCX exited with status "
              + child.exitValue()
              + ". Check this host's limits on memory and processes");
    }
    Matcher result = RESULT.matcher(output);
    if (child.exitValue() != 0 || !result.find()) {
      return TransportChoice.unusable("UCX crashed with status " + child.exitValue() + advice);
    }
    String transports = result.group(1);
    return new TransportChoice(
        transports.isEmpty() ? Set.of() : Set.of(transports.split(",", -1)), result.group(2));
  }

  private static String locationOf(Class<?> type) throws IOException {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IOException("cannot find Skua's jar", e);
    }
  }

  /** Runs in the child. */
  public static void main(String[] arguments) throws IOException {
    say(STARTED);
    TransportChoice choice;
    try {
      // The parent may die first, and a UCX that hangs must not stay behind.
      Binding.endProcessAfter(Duration.ofMillis(2 * Long.parseLong(arguments[0])));
      choice =
          attempt(
              new UcxPolicy(
                  "",
                  Boolean.parseBoolean(arguments[1]),
                  Boolean.parseBoolean(arguments[2]),
                  arguments[3],
                  Long.parseLong(arguments[4]),
                  arguments[5]));
    } catch (IOException e) {
      choice = TransportChoice.unusable(String.valueOf(e.getMessage()));
    } catch (RuntimeException | LinkageError e) {
      choice = TransportChoice.unusable("UCX did not start: " + e);
    }
    say("skua[" + String.join(",", choice.transports()) + "]" + choice.obstacle());
  }

  private static void say(String line) throws IOException {
    System.out.write((line + "\n").getBytes(UTF_8));
    System.out.flush();
  }

  private static TransportChoice attempt(UcxPolicy policy) throws IOException {
    UcpLibrary library = UcxEnvironment.load();
    Set<String> available = transports(library, "all", "all");
    String selection = UcxEnvironment.selection(policy);
    Set<String> selected = selection.isEmpty() ? available : selected(library, policy);
    TransportChoice choice =
        TransportChoice.of(available, selected, selection, policy, HostLimits.read());
    if (!choice.transports().isEmpty()) {
      try (UcpContext context = UcxEnvironment.open(choice.transports(), policy)) {
        context.newWorker().close();
      }
    }
    return choice;
  }

  private static Set<String> selected(UcpLibrary library, UcxPolicy policy) {
    try {
      return transports(
          library,
          UcxEnvironment.orAll("UCX_TLS").toLowerCase(Locale.ROOT),
          UcxEnvironment.devices(policy));
    } catch (UcpException e) {
      // This is how UCX says that nothing matches.
      return Set.of();
    }
  }

  /** A context without a worker opens no port, so this is safe whatever it is asked for. */
  private static Set<String> transports(UcpLibrary library, String transports, String devices)
      throws UcpException {
    try (UcpContext context = library.newContext(transports, devices)) {
      return context.resources().stream().map(UcpContext.Resource::transport).collect(toSet());
    }
  }
}
