package io.skua.transport.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A library that plays both vendors' GPUs. {@code stand_in.cc} lists the faults that it can have.
 */
public record StandIn(Path folder) {
  public static StandIn buildIn(Path folder) throws IOException, InterruptedException {
    try (InputStream source = StandIn.class.getResourceAsStream("stand_in.cc")) {
      Files.copy(source, folder.resolve("stand_in.cc"));
    }
    ProcessBuilder compiler =
        new ProcessBuilder("g++", "-shared", "-fPIC", "stand_in.cc", "-o", "libcuda.so.1");
    Process build = compiler.directory(folder.toFile()).redirectErrorStream(true).start();
    List<String> output = build.inputReader().lines().toList();
    assertThat(build.waitFor()).as("%s", output).isZero();
    for (String name : List.of("libnvidia-ml.so.1", "libamdhip64.so.7")) {
      Files.createSymbolicLink(folder.resolve(name), Path.of("libcuda.so.1"));
    }
    return new StandIn(folder);
  }

  /** Adds it to an environment, ahead of any real driver. */
  public Map<String, String> over(Map<String, String> base) {
    Map<String, String> environment = new HashMap<>(base);
    environment.merge("LD_LIBRARY_PATH", folder.toString(), (theirs, ours) -> ours + ":" + theirs);
    return environment;
  }
}
