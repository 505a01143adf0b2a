package io.skua.transport.ucx;

import static java.util.stream.Collectors.toSet;

import io.skua.transport.memory.MemoryKind;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Whether UCX may be handed a process's kind of memory, and the transports to open for that.
 *
 * @param obstacle why it may not, or empty
 */
record DeviceSupport(Set<String> transports, String obstacle) {
  private static final Pattern DEVICE_TRANSPORT = Pattern.compile("(cuda|rocm|gdr|ze|gaudi)_.*");

  /**
   * Before 1.16, get and put copy their local side with the CPU. Until 1.21 nothing tells whether
   * IPC works or UCX is quietly staging.
   */
  private static final int OLDEST_MINOR = 21;

  /**
   * Leaves out the transports of devices that are not in use, which would take GPU memory.
   *
   * @param turnedOff a variable that is needed and that the user has turned off, or empty
   */
  static DeviceSupport of(
      MemoryKind kind, Set<String> chosen, String ucxVersion, String turnedOff) {
    String obstacle = obstacle(kind, chosen, ucxVersion, turnedOff);
    return new DeviceSupport(
        chosen.stream()
            .filter(
                name ->
                    !DEVICE_TRANSPORT.matcher(name).matches()
                        || (obstacle.isEmpty() && name.startsWith(kind + "_")))
            .collect(toSet()),
        obstacle);
  }

  private static String obstacle(
      MemoryKind kind, Set<String> chosen, String ucxVersion, String turnedOff) {
    if (kind == MemoryKind.HOST) {
      return "";
    }
    if (!chosen.contains(kind + "_copy")) {
      return lacksModule(kind, ucxVersion);
    }
    String[] numbers = ucxVersion.split("\\.", -1);
    if (numbers[0].equals("1") && Integer.parseInt(numbers[1]) < OLDEST_MINOR) {
      return "UCX is %s, and Skua hands %s memory only to 1.%d or later. Upgrade it"
          .formatted(ucxVersion, kind, OLDEST_MINOR);
    }
    return turnedOff.isEmpty()
        ? ""
        : "UCX cannot move " + kind + " memory with " + turnedOff + " off. Unset it";
  }

  static String lacksModule(MemoryKind kind, String ucxVersion) {
    return "UCX %s has no working %s module, or UCX_TLS leaves it out. Install a UCX that is built with one"
        .formatted(ucxVersion, kind);
  }
}
