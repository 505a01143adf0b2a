package io.skua.ucp;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * One transport of an endpoint.
 *
 * @param roles UCX's names for what it is used for, such as {@code am} or {@code rma_bw#0}, and
 *     {@link #GET}
 * @param domain the index of its memory domain here
 * @param peerDomain the same, in the peer
 */
public record Lane(
    String transport, String device, List<String> roles, int domain, int peerDomain) {
  /** The role of a lane that gets and puts under UCX's older protocols, the default up to 1.15. */
  public static final String GET = "get";

  private static final Pattern LINE =
      Pattern.compile(
          "lane\\[(\\d+)]: +\\d+:(\\w+)/(\\S+)\\.\\d+ md\\[(\\d+)] .*-> md\\[(\\d+)]\\S*(?: seg \\d+)?(.*)");

  /**
   * Reads ucp_ep_print_info's text. ucp_ep_query gives no roles, and before 1.14 nothing at all.
   */
  public static List<Lane> parse(String info) {
    return LINE.matcher(info).results().map(line -> of(line, info)).toList();
  }

  private static Lane of(MatchResult line, String info) {
    List<String> roles = new ArrayList<>(List.of(line.group(6).split(" ", -1)));
    roles.removeIf(String::isEmpty);
    // That role is not on the lane's own line.
    if (info.contains(" get[" + line.group(1) + "]:")) {
      roles.add(GET);
    }
    return new Lane(
        line.group(2),
        line.group(3),
        List.copyOf(roles),
        Integer.parseInt(line.group(4)),
        Integer.parseInt(line.group(5)));
  }
}
