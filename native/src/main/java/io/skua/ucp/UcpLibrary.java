package io.skua.ucp;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The UCX of this process. UCX reads its environment as it loads, so the first load decides. */
public final class UcpLibrary {
  private static final String FILE = "libucp.so.0";

  /** Settings that override the user's, because any other value endangers the JVM. */
  private static final Map<String, String> REQUIRED =
      Map.of(
          // The JVM uses SIGSEGV for null checks and safepoints, and UCX would abort on it.
          "UCX_ERROR_SIGNALS", "",
          // UCX would swallow SIGHUP.
          "UCX_DEBUG_SIGNO", "0",
          // UCX would patch munmap and its relatives. Without those hooks a registration cache
          // goes stale, and Skua needs none: it registers a few slabs, once.
          "UCX_MEM_EVENTS", "n",
          "UCX_RCACHE_ENABLE", "n",
          "UCX_MEMTYPE_CACHE", "n",
          // Shared memory is only offered to endpoints that handle errors if this is on, and
          // UCX 1.13 aborts if it is on at one end alone.
          "UCX_MM_ERROR_HANDLING", "y",
          "UCX_POSIX_ERROR_HANDLING", "y",
          "UCX_SYSV_ERROR_HANDLING", "y",
          // Each version knows only some of these names.
          "UCX_WARN_UNUSED_ENV_VARS", "n");

  private static @Nullable UcpLibrary instance;

  private final String version;

  private UcpLibrary(String version) {
    this.version = version;
  }

  /**
   * Loads {@code libucp} from the system's library path, or else the one in the jar.
   *
   * @param defaults {@code UCX_*} variables to set, where the environment does not
   */
  public static synchronized UcpLibrary load(Map<String, String> defaults) throws UcpException {
    if (instance == null) {
      Binding.load();
      for (Map.Entry<String, String> setting : defaults.entrySet()) {
        set(setting.getKey(), System.getenv().getOrDefault(setting.getKey(), setting.getValue()));
      }
      for (Map.Entry<String, String> setting : REQUIRED.entrySet()) {
        set(setting.getKey(), setting.getValue());
      }
      String error = open(FILE);
      // Any other complaint is about a UCX that is there, parts of which may have loaded.
      if (error.startsWith(FILE + ": ") && BundledUcx.exists()) {
        error = open(BundledUcx.unpack().resolve(FILE).toString());
      }
      if (!error.isEmpty()) {
        throw new UcpException(
            "UCX did not load ("
                + error
                + "). Install UCX 1.13 or later (libucx0 on Debian and Ubuntu), or add its folder"
                + " to LD_LIBRARY_PATH");
      }
      instance = new UcpLibrary(Ucp.text("ucp_get_version_string", Ucp::version));
    }
    return instance;
  }

  /** Returns the loader's complaint, or "". */
  private static String open(String library) throws UcpException {
    byte[] name = Ucp.cString(library);
    return Ucp.text("dlopen", (out, capacity) -> Ucp.openLibrary(name, out, capacity));
  }

  private static void set(String name, String value) throws UcpException {
    // Ucp.check would ask UCX for the message, and UCX is not loaded yet.
    if (Ucp.setEnvironment(Ucp.cString(name), Ucp.cString(value)) < 0) {
      throw new UcpException("there is no memory left to set " + name);
    }
  }

  /** Such as {@code 1.13.1}. */
  public String version() {
    return version;
  }

  /**
   * Opens a context; the arguments have the syntax of {@code UCX_TLS} and {@code UCX_NET_DEVICES}.
   */
  public UcpContext newContext(String transports, String devices) throws UcpException {
    return newContext(transports, devices, true);
  }

  /** The same, but {@code keepalive} may be turned off whatever the environment says. */
  public UcpContext newContext(String transports, String devices, boolean keepalive)
      throws UcpException {
    return new UcpContext(
        Ucp.check(
            "ucp_init",
            Ucp.contextCreate(Ucp.cString(transports), Ucp.cString(devices), keepalive ? 1 : 0)));
  }
}
