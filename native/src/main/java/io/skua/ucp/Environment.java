package io.skua.ucp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Variables that are set only while Skua has UCX read them, so that other users of UCX in this
 * process, and the processes that it starts, keep their own. Nothing else would do: UCX's
 * transports ignore a context's own prefix, and ucp_config_modify differs from release to release.
 */
final class Environment {
  interface Call<T> {
    T run() throws UcpException;
  }

  private static final int MAX_VALUE_BYTES = 4096;

  private final Map<String, String> variables;

  Environment(Map<String, String> variables) {
    this.variables = Map.copyOf(variables);
  }

  /** Any thread may call it, and calls take turns. */
  <T> T during(Call<T> call) throws UcpException {
    synchronized (Environment.class) {
      List<String> ours = new ArrayList<>();
      List<String> theirs = new ArrayList<>();
      byte[] value = new byte[MAX_VALUE_BYTES];
      for (Map.Entry<String, String> variable : variables.entrySet()) {
        String name = variable.getKey();
        int length = Ucp.getEnvironment(Ucp.cString(name), value, value.length);
        theirs.add(length < 0 ? name : name + "=" + new String(value, 0, length, UTF_8));
        ours.add(name + "=" + variable.getValue());
      }
      change(ours);
      try {
        return call.run();
      } finally {
        change(theirs);
      }
    }
  }

  /** Each change is {@code NAME=VALUE}, or a name alone to unset it. */
  static void change(List<String> changes) throws UcpException {
    byte[] strings = Ucp.cString(String.join("\0", changes));
    // Ucp.check would ask UCX for the message, and UCX may not be loaded yet.
    if (Ucp.changeEnvironment(strings, strings.length) < 0) {
      throw new UcpException("there is no memory left to set UCX's variables");
    }
  }
}
