package io.skua.cli.doctor;

import io.skua.transport.handshake.Capabilities;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The UCX that a process has loaded.
 *
 * @param version empty if it did not start
 * @param transports those that Skua opened
 * @param obstacle why it did not start, or else why it has no RDMA, or else empty
 */
record UcxFindings(
    String version,
    String library,
    List<String> modules,
    List<String> transports,
    String obstacle) {
  static UcxFindings absent(String obstacle) {
    return new UcxFindings("", "", List.of(), List.of(), obstacle);
  }

  static UcxFindings ofThisProcess(Capabilities ours) throws IOException {
    String maps = Files.readString(Path.of("/proc/self/maps"));
    return new UcxFindings(
        ours.ucxVersion(),
        String.join(" ", matches(" (/.*/libucp\\.so.*)", maps)),
        matches("/libuct_(\\w+)\\.so", maps),
        ours.transports().stream().sorted().toList(),
        ours.obstacle());
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern)
        .matcher(text)
        .results()
        .map((MatchResult match) -> match.group(1))
        .distinct()
        .sorted()
        .toList();
  }
}
