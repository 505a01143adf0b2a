package io.skua.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A call of {@code bin/skua}, with a working folder and a temporary folder of its own. */
record Launch(Process process, Path folder) implements AutoCloseable {
  static final String BRIEF_JVM = System.getProperty("skua.test.briefJvm");

  static Launch start(Path parent, String arguments) throws IOException {
    return start(parent, arguments, Map.of());
  }

  /** For JVMs that end before the optimizing compiler would pay, which halves their cost. */
  static Launch brief(Path parent, String arguments) throws IOException {
    return start(parent, arguments, Map.of("_JAVA_OPTIONS", BRIEF_JVM));
  }

  static Launch start(Path parent, String arguments, Map<String, String> environment)
      throws IOException {
    Path folder = parent.resolve("a folder with spaces");
    Path temporary = Files.createDirectories(folder.resolve("tmp"));
    List<String> command = new ArrayList<>(List.of(System.getProperty("skua.root") + "/bin/skua"));
    command.addAll(List.of(arguments.split(" ")));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(folder.resolve("out").toFile())
            .redirectError(folder.resolve("err").toFile());
    builder.environment().put("JAVA_TOOL_OPTIONS", jvmOptions(temporary));
    builder.environment().putAll(environment);
    return new Launch(builder.start(), folder);
  }

  /** At the tests' scale, no JVM lives long enough to repay the optimizing compiler. */
  static String jvmOptions(Path temporary) {
    return "-XX:TieredStopAtLevel=1 \"-Djava.io.tmpdir=" + temporary + "\"";
  }

  void awaitStatus(int expected) throws IOException, InterruptedException {
    int status = process.waitFor();
    assertThat(status).as(err()).isEqualTo(expected);
  }

  String out() throws IOException {
    return Files.readString(folder.resolve("out"));
  }

  String err() throws IOException {
    return Files.readString(folder.resolve("err"));
  }

  Path temporaryFolder() {
    return folder.resolve("tmp");
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }
}
