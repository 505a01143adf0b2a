package io.skua.transport.harness;

import io.skua.transport.config.TransferPath;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Child JVMs on the tests' class path. */
public final class Jvm {
  private Jvm() {}

  public static ProcessBuilder of(
      Class<?> main, Map<String, String> environment, String... arguments) {
    return of(main, Via.ucxPath(), environment, arguments);
  }

  public static ProcessBuilder of(
      Class<?> main, TransferPath ucxPath, Map<String, String> environment, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                // Under emulation, compiling would otherwise be a third of the work.
                "-XX:CompileThresholdScaling=4",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // The parent verifies the same classes.
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:+ErrorFileToStderr",
                "-D" + Via.UCX_PATH + "=" + ucxPath.label(),
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    return builder;
  }
}
