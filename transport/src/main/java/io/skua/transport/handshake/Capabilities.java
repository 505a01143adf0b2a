package io.skua.transport.handshake;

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
 * @param settings the UCX settings that must be the same at both ends, as text
 */
public record Capabilities(
    String ucxVersion,
    String obstacle,
    Set<String> transports,
    String memory,
    String memoryObstacle,
    String settings,
    Location location) {

  public static Capabilities withoutUcx(String obstacle) {
    return new Capabilities("", obstacle, Set.of(), "", "", "", new Location("", "", "", ""));
  }

  public boolean hasUcx() {
    return !ucxVersion.isEmpty();
  }

  public Map<String, String> toMap() {
    return Map.of(
        "ucxVersion",
        ucxVersion,
        "obstacle",
        obstacle,
        "transports",
        String.join(",", transports),
        "memory",
        memory,
        "memoryObstacle",
        memoryObstacle,
        "settings",
        settings,
        "host",
        location.host(),
        "container",
        location.container(),
        "network",
        location.network(),
        "user",
        location.user());
  }

  public static Capabilities fromMap(Map<String, String> map) {
    return new Capabilities(
        map.getOrDefault("ucxVersion", ""),
        map.getOrDefault("obstacle", ""),
        names(map.getOrDefault("transports", "")),
        map.getOrDefault("memory", ""),
        map.getOrDefault("memoryObstacle", ""),
        map.getOrDefault("settings", ""),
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
