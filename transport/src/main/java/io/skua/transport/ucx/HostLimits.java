package io.skua.transport.ucx;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What this host allows. UCX hangs or dies on reaching these limits, so they are read first.
 *
 * @param lockableBytes how much memory an RDMA device may pin for this process
 * @param sharedMemoryBytes the free space where UCX keeps its POSIX segments
 * @param rdmaDevices the kernel's RDMA devices, whether or not UCX can use them
 */
public record HostLimits(long lockableBytes, long sharedMemoryBytes, List<String> rdmaDevices) {
  private static final int CAP_IPC_LOCK = 14;

  public static HostLimits read() throws IOException {
    String soft = field("/proc/self/limits", "Max locked memory");
    long capabilities = Long.parseUnsignedLong(field("/proc/self/status", "CapEff:"), 16);
    // The kernel honours the capability only in the first user namespace, which maps every uid.
    boolean exempt =
        (capabilities >> CAP_IPC_LOCK & 1) == 1
            && Files.readString(Path.of("/proc/self/uid_map")).contains("4294967295");
    return new HostLimits(
        exempt || soft.equals("unlimited") ? Long.MAX_VALUE : Long.parseLong(soft),
        new File(System.getenv().getOrDefault("UCX_POSIX_DIR", "/dev/shm")).getUsableSpace(),
        listRdmaDevices());
  }

  /** Needs no UCX, and works on any system. */
  public static List<String> listRdmaDevices() {
    String[] devices = new File("/sys/class/infiniband").list();
    return devices == null ? List.of() : List.of(devices);
  }

  private static String field(String file, String name) throws IOException {
    Matcher field = Pattern.compile(name + "\\s+(\\S+)").matcher(Files.readString(Path.of(file)));
    if (!field.find()) {
      throw new IOException(file + " has no " + name);
    }
    return field.group(1);
  }
}
