package io.skua.transport.peer;

import io.skua.transport.config.TransferPath;
import io.skua.transport.config.UcxPolicy;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says which path a peer's bytes take and why: once, and again whenever that changes. */
public final class PathLog {
  private static final Logger LOG = LoggerFactory.getLogger("io.skua.transport.Paths");
  private static final int MAX_REMEMBERED_REASONS = 256;

  private final String peer;
  private final Counters counters;
  private final Set<String> warnedOf;
  private boolean hasStock = true;
  private volatile Peer.Status status = new Peer.Status(null, "");

  /** Peers share {@code warnedOf}, so that a thousand with one reason make one warning. */
  public PathLog(String peer, Counters counters, Set<String> warnedOf) {
    this.peer = peer;
    this.counters = counters;
    this.warnedOf = warnedOf;
  }

  /** For a ladder with no engine below it, whose fetches fail with the reason instead. */
  public PathLog withoutStock() {
    hasStock = false;
    return this;
  }

  /** Called under the peer's lock. The reason is empty on the best path. */
  void took(TransferPath path, String detail, String reason) {
    TransferPath before = status.path();
    if (path == before && reason.equals(status.reason())) {
      return;
    }
    status = new Peer.Status(path, reason);
    if (path == TransferPath.STOCK && !hasStock) {
      return;
    }
    if (reason.isEmpty()) {
      LOG.info("Skua fetches from {} by {} ({}).", peer, path.label(), detail);
      return;
    }
    if (path != before && before != TransferPath.STOCK) {
      counters.fallbacks().increment();
    }
    if (warnedOf.size() >= MAX_REMEMBERED_REASONS) {
      warnedOf.clear();
    }
    String how = detail.isEmpty() ? path.label() : path.label() + " (" + detail + ")";
    // UCX's start has warned of devices that are idle for want of trust.
    if (!reason.contains(UcxPolicy.UNTRUSTED) && warnedOf.add(reason)) {
      LOG.warn("Skua fetches from {} by {}. Reason: {}.", peer, how, reason);
    } else {
      LOG.info("Skua fetches from {} by {}. Reason: {}.", peer, how, reason);
    }
  }

  Peer.Status status() {
    return status;
  }
}
