package io.skua.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * How the commands talk to a JVM of their own: it answers in lines, and ends when its input does.
 */
public final class Child {
  /** Precedes an answer, since profilers and the JVM print to standard output too. */
  public static final String MARKER = "skua-answer ";

  private Child() {}

  /** The command for a class of this process's class path. */
  public static ProcessBuilder command(Class<?> main, String... jvmOptions) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(jvmOptions));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    ProcessBuilder builder = new ProcessBuilder(command);
    // Nobody reads its output between answers, and a full pipe would stall UCX.
    builder.environment().putIfAbsent("UCX_LOG_FILE", "stderr");
    return builder;
  }

  /** Runs in the child. */
  public static void answer(String text) throws IOException {
    System.out.write((MARKER + text + "\n").getBytes(UTF_8));
    System.out.flush();
  }

  /** Waits for the rest of the next line with the marker. There is none if the child ends first. */
  public static Optional<String> nextAnswer(Process child, String marker) throws IOException {
    BufferedReader output = child.inputReader(UTF_8);
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.contains(marker)) {
        return Optional.of(line.substring(line.indexOf(marker) + marker.length()));
      }
    }
    return Optional.empty();
  }

  public static void stop(Process child) throws IOException, InterruptedException {
    child.getOutputStream().close();
    if (!child.waitFor(10, SECONDS)) {
      child.destroyForcibly();
    }
  }
}
