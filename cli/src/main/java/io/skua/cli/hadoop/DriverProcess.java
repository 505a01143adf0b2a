package io.skua.cli.hadoop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.skua.cli.Child;
import io.skua.cli.CommandFailure;
import io.skua.cli.Installation;
import io.skua.cli.yarn.Contender;
import io.skua.cli.yarn.Driver;
import io.skua.cli.yarn.Run;
import io.skua.cli.yarn.Workload;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The child process that has Hadoop's jars. It and its data go when this one ends, by Ctrl-C too.
 */
final class DriverProcess implements AutoCloseable {
  private final Path scratch = newScratch();
  private final Path logs;
  private final Process process;
  private boolean failed;
  private boolean closed;

  /** With no folder for them, the logs are kept only after a failure. */
  DriverProcess(double scale, @Nullable Path keptLogs) throws IOException {
    logs = Files.createDirectories(keptLogs == null ? scratch : keptLogs.toAbsolutePath());
    Installation skua = Installation.current();
    ProcessBuilder command =
        new ProcessBuilder(
                skua.isolatedJava().toString(),
                "-Xmx1g",
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-Dskua.root=" + skua.root(),
                "-Djava.io.tmpdir=" + scratch,
                "-cp",
                skua.hadoopClassPath().stream()
                    .map(Path::toString)
                    .collect(joining(File.pathSeparator)),
                Driver.class.getName(),
                scratch.resolve("data").toString(),
                scratch.resolve("clusters").toString(),
                String.valueOf(scale))
            .directory(scratch.toFile())
            .redirectError(logs.resolve("hadoop.log").toFile());
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    process = command.start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  /** Hadoop writes such paths into its tasks' shell commands, unquoted. */
  private static Path newScratch() throws IOException {
    Path parent = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    if (!parent.toString().matches("[\\w/.-]+")) {
      throw new CommandFailure(
          "Hadoop cannot run in the temporary folder '"
              + parent
              + "'. Set java.io.tmpdir, in JAVA_TOOL_OPTIONS, to one whose path has only letters,"
              + " digits and . _ -");
    }
    return Files.createTempDirectory(parent, "skua-hadoop-");
  }

  Run run(Workload workload, Contender contender) throws IOException {
    process.outputWriter(UTF_8).write(workload.name() + " " + contender.name() + "\n");
    process.outputWriter(UTF_8).flush();
    String reply = Child.nextAnswer(process, Driver.MARKER).orElse(null);
    if (reply == null) {
      keepLogs();
      throw new CommandFailure(
          "%s failed on %s. See %s, and the tasks' logs under %s."
              .formatted(
                  workload, contender, logs.resolve("hadoop.log"), scratch.resolve("clusters")));
    }
    return new ObjectMapper().readValue(reply, Run.class);
  }

  private synchronized void keepLogs() {
    if (closed) {
      // The process was ended on purpose, and the logs have gone.
      throw new CommandFailure("interrupted");
    }
    failed = true;
  }

  @Override
  public synchronized void close() {
    closed = true;
    process.destroy();
    process.onExit().completeOnTimeout(process, 1, MINUTES).join();
    process.destroyForcibly();
    Path unwanted = failed ? scratch.resolve("data") : scratch;
    try {
      if (Files.exists(unwanted)) {
        MoreFiles.deleteRecursively(unwanted, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
