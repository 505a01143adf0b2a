package io.skua.transport.handshake;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a process tells a peer about its UCX. It travels as a map, so that a later release can add
 * entries that an earlier one ignores.
 *
 * @param ucxVersion empty if UCX is not in use
 * @param obstacle why UCX is not in use, or else why RDMA is not, or else empty
 * @param transports UCX's names for the transports that are open
 * @param memory the kind of memory that its blocks lie in and land in
 * @param memoryObstacle why UCX is not handed that memory, or empty
 * @param settings the UCX settings that must be the same at both ends, by their variables
 */
public record Capabilities(
    String ucxVersion,
    String obstacle,
    Set<String> transports,
    String memory,
    String memoryObstacle,
    Map<String, String> settings,
    Location location) {

  public static Capabilities withoutUcx(String obstacle) {
    return new Capabilities("", obstacle, Set.of(), "", "", Map.of(), new Location("", "", "", ""));
  }

  public boolean hasUcx() {
    return !ucxVersion.isEmpty();
  }

  public Map<String, String> toMap() {
    Map<String, String> map = new HashMap<>(settings);
    map.put("ucxVersion", ucxVersion);
    map.put("obstacle", obstacle);
    map.put("transports", String.join(",", transports));
    map.put("memory", memory);
    map.put("memoryObstacle", memoryObstacle);
    map.put("host", location.host());
    map.put("container", location.container());
    map.put("network", location.network());
    map.put("user", location.user());
    return map;
  }

  public static Capabilities fromMap(Map<String, String> map) {
    Map<String, String> settings = new HashMap<>(map);
    settings.keySet().removeIf(key -> !key.startsWith("UCX_"));
    return new Capabilities(
        map.getOrDefault("ucxVersion", ""),
        map.getOrDefault("obstacle", ""),
        names(map.getOrDefault("transports", "")),
        map.getOrDefault("memory", ""),
        map.getOrDefault("memoryObstacle", ""),
        settings,
        new Location(
            map.getOrDefault("host", ""),
            map.getOrDefault("container", ""),
            map.getOrDefault("network", ""),
            map.getOrDefault("user", "")));
  }

  private static Set<String> names(String list) {
    return list.isEmpty() ? Set.of() : Set.copyOf(List.of(list.split(",", -1)));
  }
}
