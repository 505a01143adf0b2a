package io.skua.transport.client;

import io.skua.transport.config.TransferPath;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says which path a peer's bytes take and why: once, and again whenever that changes. */
final class PathLog {
  private static final Logger LOG = LoggerFactory.getLogger("io.skua.transport.Paths");
  private static final int MAX_REMEMBERED_REASONS = 256;

  private final String peer;
  private final Counters counters;
  private final Set<String> warnedOf;

  /** A reason that gives way to any other, though the path stays. */
  private final String passingReason;

  private @Nullable TransferPath path;
  private String reason = "";

  /** Peers share {@code warnedOf}, so that a thousand with one reason make one warning. */
  PathLog(String peer, Counters counters, Set<String> warnedOf, String passingReason) {
    this.passingReason = passingReason;
    this.peer = peer;
    this.counters = counters;
    this.warnedOf = warnedOf;
  }

  synchronized void onUcx(TransferPath best, String version) {
    if (path != best) {
      path = best;
      reason = "";
      LOG.info("Skua fetches from {} by {} (UCX {}).", peer, best.label(), version);
    }
  }

  synchronized void onFallback(TransferPath lower, String why) {
    if (path == lower && (reason.equals(why) || !reason.equals(passingReason))) {
      return;
    }
    if (path != lower && path != TransferPath.STOCK) {
      counters.fallbacks().increment();
    }
    path = lower;
    reason = why;
    if (warnedOf.size() >= MAX_REMEMBERED_REASONS) {
      warnedOf.clear();
    }
    if (warnedOf.add(why)) {
      LOG.warn("Skua fetches from {} by {}. Reason: {}.", peer, lower.label(), why);
    } else {
      LOG.info("Skua fetches from {} by {}. Reason: {}.", peer, lower.label(), why);
    }
  }

  synchronized Peer.Status status() {
    return new Peer.Status(path, reason);
  }
}
