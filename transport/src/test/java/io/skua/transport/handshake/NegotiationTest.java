package io.skua.transport.handshake;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

final class NegotiationTest {
  private static final Location HERE = new Location("host", "container", "network", "1000");
  private static final Location REMOTE = new Location("far", "container", "network", "1000");
  private static final Location CONTAINER = new Location("host", "other", "other", "1000");
  private static final Location NETWORK = new Location("host", "container", "other", "1000");
  private static final Location USER = new Location("host", "container", "network", "7");

  private static Capabilities ucx(Location location, String... transports) {
    return ucx("1.13.1", "", "A=1", location, transports);
  }

  private static Capabilities ucx(
      String version, String obstacle, String settings, Location location, String... transports) {
    Map<String, String> values =
        Stream.of(settings.split(" ", -1))
            .collect(toMap(one -> "UCX_" + one.charAt(0), one -> one.substring(2)));
    return new Capabilities(version, obstacle, Set.of(transports), "host", "", values, location);
  }

  /** An empty reason means that UCX may be tried. */
  static Stream<Arguments> pairs() {
    Capabilities shm = ucx(HERE, "posix", "self");
    Capabilities verbs = ucx(HERE, "posix", "rc_verbs");
    return Stream.of(
        arguments(shm, shm, ""),
        arguments(shm, ucx("1.13.0", "", "A=1", HERE, "posix"), ""),
        arguments(verbs, ucx(REMOTE, "rc_verbs"), ""),
        arguments(verbs, ucx(CONTAINER, "posix", "rc_verbs"), ""),
        arguments(verbs, ucx(USER, "rc_verbs"), ""),
        arguments(ucx(HERE, "tcp"), ucx(REMOTE, "tcp"), ""),
        arguments(Capabilities.withoutUcx("it is off"), shm, "^it is off"),
        arguments(shm, Capabilities.withoutUcx("it is off"), "on the peer, it is off"),
        arguments(shm, ucx("1.22.0", "", "A=1", HERE, "posix"), "1.13.1 here and 1.22.0"),
        arguments(shm, ucx("1.1.3", "", "A=1", HERE, "posix"), "1.13.1 here and 1.1.3"),
        arguments(shm, ucx("1.13.1", "", "A=2", HERE, "posix"), "A=1. here and .UCX_A=2"),
        arguments(shm, ucx("1.13.1", "", "A=1 B=2", HERE, "posix", "rc_verbs"), ""),
        arguments(
            ucx(HERE, "rc_verbs", "ud_verbs"),
            ucx(REMOTE, "rc_mlx5", "ud_verbs"),
            "Set UCX_TLS alike"),
        arguments(shm, ucx(USER, "posix"), "uid 1000 and the peer is uid 7"),
        arguments(verbs, ucx(USER, "posix", "rc_verbs"), "needs one user"),
        arguments(shm, ucx(NETWORK, "posix"), "one network namespace"),
        arguments(shm, ucx(CONTAINER, "posix"), "another container"),
        arguments(shm, ucx(HERE, "sysv", "self"), "no shared-memory transport in common"),
        arguments(verbs, ucx(REMOTE, "posix", "tcp"), "another host.*Set UCX_TLS alike"),
        arguments(verbs, ucx("1.13.1", "no card", "A=1", REMOTE, "posix"), "on the peer, no card"),
        arguments(ucx("1.13.1", "no card", "A=1", REMOTE, "posix"), verbs, "host, and no card"));
  }

  @ParameterizedTest(name = "[{index}] {2}")
  @MethodSource("pairs")
  void bothEndsDecideAlike(Capabilities ours, Capabilities theirs, String reason) {
    Optional<String> obstacle = Negotiation.obstacle(ours, Capabilities.fromMap(theirs.toMap()));
    if (reason.isEmpty()) {
      assertThat(obstacle).isEmpty();
    } else {
      assertThat(obstacle.orElseThrow()).containsPattern(reason);
    }
    assertThat(Negotiation.obstacle(theirs, ours).isPresent()).isEqualTo(obstacle.isPresent());
  }
}
