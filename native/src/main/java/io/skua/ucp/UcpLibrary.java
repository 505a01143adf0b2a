package io.skua.ucp;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The UCX of this process. UCX reads its environment as it loads, so the first load decides. */
public final class UcpLibrary {
  private static final String FILE = "libucp.so.0";
  private static final Pattern TOO_OLD = Pattern.compile("1\\.(\\d|1[0-2])\\..*");
  private static final Pattern SETTING = Pattern.compile("(?m)^(UCX_\\w+)=(.*)");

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
          // Up to 1.15 the verbs module has a cache of its own. Up to 1.14, failing that, it would
          // hand peers one key to the whole address space.
          "UCX_IB_REG_METHODS", "direct",
          // Shared memory is only offered to endpoints that handle errors if this is on, and
          // UCX 1.13 aborts if it is on at one end alone.
          "UCX_MM_ERROR_HANDLING", "y",
          "UCX_POSIX_ERROR_HANDLING", "y",
          "UCX_SYSV_ERROR_HANDLING", "y",
          // Each version knows only some of these names.
          "UCX_WARN_UNUSED_ENV_VARS", "n");

  private static @Nullable UcpLibrary instance;

  private final String version;
  private final boolean bundled;
  private final Environment environment;

  private UcpLibrary(String version, boolean bundled, Environment environment) {
    this.version = version;
    this.bundled = bundled;
    this.environment = environment;
  }

  /**
   * Loads {@code libucp} from the system's library path, or if there is none, the one in the jar.
   *
   * @param defaults {@code UCX_*} variables to use, where the environment does not set them
   */
  public static UcpLibrary load(Map<String, String> defaults) throws UcpException {
    return load(defaults, false);
  }

  /** The same, but with {@code bundled} it passes the system's over. */
  public static synchronized UcpLibrary load(Map<String, String> defaults, boolean bundled)
      throws UcpException {
    if (instance == null) {
      Binding.load();
      // The JDK copies the environment on first use, which so comes before any change to it.
      Map<String, String> users = System.getenv();
      Map<String, String> variables = new HashMap<>(defaults);
      variables.replaceAll(users::getOrDefault);
      variables.putAll(REQUIRED);
      Environment environment = new Environment(variables);
      instance = environment.during(() -> open(bundled, environment));
    }
    return instance;
  }

  /** Whether a load could get the jar's UCX. Two releases cannot share a process. */
  public static synchronized boolean canLoadBundled() {
    if (instance != null) {
      return instance.bundled;
    }
    try {
      Binding.load();
      return BundledUcx.exists() && !Ucp.isLoaded(Ucp.cString("libucs.so.0"));
    } catch (UcpException e) {
      // The same failure is reported when UCX starts.
      return false;
    }
  }

  private static UcpLibrary open(boolean bundled, Environment environment) throws UcpException {
    String error = open(bundled ? BundledUcx.unpack().resolve(FILE).toString() : FILE);
    // Any other complaint is about a UCX that is there, parts of which may have loaded.
    if (!bundled && error.startsWith(FILE + ": ") && BundledUcx.exists()) {
      return open(true, environment);
    }
    if (error.isEmpty()) {
      String version = Ucp.text("ucp_get_version_string", Ucp::version);
      if (!TOO_OLD.matcher(version).matches()) {
        return new UcpLibrary(version, bundled, environment);
      }
      error = "release " + version + " is too old";
    }
    throw new UcpException(
        "UCX did not load ("
            + error
            + "). Install UCX 1.13 or later (libucx0 on Debian and Ubuntu), or add its folder"
            + " to LD_LIBRARY_PATH");
  }

  /** Returns the loader's complaint, or "". */
  private static String open(String library) throws UcpException {
    byte[] name = Ucp.cString(library);
    return Ucp.text("dlopen", (out, capacity) -> Ucp.openLibrary(name, out, capacity));
  }

  /** Such as {@code 1.13.1}. */
  public String version() {
    return version;
  }

  /** Whether it is the one in the jar. */
  public boolean isBundled() {
    return bundled;
  }

  /**
   * Each variable's value as UCX has it for Skua, be it a default, or from the environment or a
   * {@code ucx.conf}. Those of a module, such as verbs, appear once a context has been opened.
   */
  public Map<String, String> settings() throws UcpException {
    Map<String, String> settings = new HashMap<>();
    SETTING
        .matcher(environment.during(() -> Ucp.text("UCX's settings", Ucp::settings)))
        .results()
        .forEach(line -> settings.put(line.group(1), line.group(2)));
    return settings;
  }

  /**
   * Opens a context. The arguments have the syntax of {@code UCX_TLS} and {@code UCX_NET_DEVICES},
   * and an empty one leaves the choice to that setting.
   */
  public UcpContext newContext(String transports, String devices) throws UcpException {
    return newContext(transports, devices, true, 1);
  }

  /**
   * The same, but {@code keepalive} may be turned off whatever the environment says.
   *
   * @param endpoints how many UCX is to plan for, unless {@code UCX_NUM_EPS} says otherwise
   */
  public UcpContext newContext(String transports, String devices, boolean keepalive, int endpoints)
      throws UcpException {
    long handle =
        environment.during(
            () ->
                Ucp.contextCreate(
                    Ucp.cString(transports), Ucp.cString(devices), keepalive ? 1 : 0, endpoints));
    return new UcpContext(Ucp.check("ucp_init", handle), environment);
  }
}
