package io.skua.cli.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.skua.cli.CommandFailure;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Does what {@code spark-submit} does, for a Spark home that may have no scripts. */
record Launcher(Path sparkHome, Scratch scratch) {
  private static final String UNCAUGHT = "Exception in thread \"main\" ";

  /** Starts the driver, with its standard error going to its log. */
  Process start(String master, List<String> arguments) throws IOException {
    Files.deleteIfExists(scratch.driverLog());
    ProcessBuilder builder =
        new ProcessBuilder(launcherCommand(master, arguments))
            .directory(scratch.logs().toFile())
            .redirectError(Redirect.appendTo(scratch.driverLog().toFile()));
    Map<String, String> environment = builder.environment();
    environment.put("SPARK_HOME", scratch.home().toString());
    environment.put("SPARK_SCALA_VERSION", SparkRelease.in(sparkHome).scalaVersion());
    if (master.startsWith("local")) {
      environment.put("SPARK_LOCAL_IP", "127.0.0.1");
      environment.remove("SPARK_LOCAL_DIRS");
    }
    // Spark's launcher prints a line with one NUL, then the driver's command with a NUL after each
    // word.
    Process launcher = builder.start();
    String printed = new String(launcher.getInputStream().readAllBytes(), UTF_8);
    int start = printed.indexOf("\0\n");
    if (launcher.onExit().join().exitValue() != 0 || start < 0) {
      String reason = Files.readString(scratch.driverLog()).lines().findFirst().orElse(printed);
      throw new CommandFailure("Spark's launcher failed: " + reason);
    }
    return builder
        .command(Splitter.on('\0').splitToList(printed.substring(start + 2, printed.length() - 1)))
        .start();
  }

  private List<String> launcherCommand(String master, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", scratch.home() + "/jars/*", "org.apache.spark.launcher.Main"));
    command.addAll(List.of("org.apache.spark.deploy.SparkSubmit", "--master", master));
    command.addAll(arguments);
    return command;
  }

  /** Waits for the end. A driver that Spark refuses to start says why only in its log. */
  static String causeOfExit(Process driver, Scratch scratch) throws IOException {
    String status = "its driver exited with status " + driver.onExit().join().exitValue();
    try (Stream<String> log = Files.lines(scratch.driverLog(), ISO_8859_1)) {
      return log.filter(line -> line.startsWith(UNCAUGHT) || line.startsWith("Error"))
          .findFirst()
          .map(line -> status + ". " + line.replace(UNCAUGHT, ""))
          .orElse(status);
    }
  }
}
