package io.skua.it.harness;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Spark's history server, in a sandbox, for a folder that holds one application's log. */
public final class HistoryServer implements AutoCloseable {
  private final Path logs;
  private final Path output;
  private final Process process;

  public HistoryServer(Spark spark, Sandbox sandbox, Path logs, Path disk, List<Path> classPath)
      throws IOException {
    this.logs = logs;
    output = Files.createDirectories(disk).resolveSibling(disk.getFileName() + ".log");
    List<String> arguments =
        List.of(
            "-Dspark.history.fs.logDirectory=" + logs,
            "-Dspark.history.store.path=" + disk,
            "org.apache.spark.deploy.history.HistoryServer");
    ProcessBuilder builder =
        new ProcessBuilder(sandbox.enter(disk, spark.javaCommand(classPath, arguments)))
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.environment().put("JAVA_TOOL_OPTIONS", Build.briefJvm());
    process = builder.start();
  }

  /** The address of the application's pages, once the server listens. */
  public String application() {
    await(output + " to say that the server has started")
        .atMost(Duration.ofMinutes(2))
        .failFast(output + " ends early", () -> !process.isAlive())
        .until(() -> RunDirectory.read(output).contains("Bound HistoryServer"));
    String name = logs.toFile().list((folder, file) -> !file.startsWith("."))[0];
    return "http://127.0.0.1:18080/history/" + name.replaceFirst("^eventlog_v2_", "");
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    descendants.forEach(ProcessHandle::destroy);
    process.destroy();
    descendants.forEach(one -> one.onExit().join());
    process.onExit().join();
  }
}
