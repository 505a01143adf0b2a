package io.skua.hadoop.consumer;

import static java.util.Objects.requireNonNull;

import io.skua.hadoop.config.SkuaConf;
import io.skua.hadoop.wire.Segments;
import io.skua.transport.Transport;
import io.skua.transport.config.Requirement;
import io.skua.transport.config.TransferPath;
import io.skua.transport.fetch.Client;
import io.skua.transport.fetch.Fetch;
import io.skua.transport.fetch.Source;
import io.skua.transport.link.Identity;
import io.skua.transport.peer.Counters;
import io.skua.transport.peer.Peer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.SecretKey;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin.Context;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.reduce.MapHost;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A reducer's ladder to each NodeManager, and its account of the paths taken. Any thread may call
 * it.
 */
final class Hosts implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Hosts.class);

  private final SkuaConf conf;
  private final Counters counters;
  private final int reducer;
  private final Discovery discovery;
  private final Forecast forecast;
  private final Transport transport;
  private final Client client;
  private final Map<MapHost, Peer> peers = new ConcurrentHashMap<>();

  Hosts(Context<?, ?> task, SkuaConf conf, Counters counters) {
    this.conf = conf;
    this.counters = counters;
    TaskAttemptID id = task.getReduceId();
    reducer = id.getTaskID().getId();
    SecretKey token = task.getReduceTask().getShuffleSecret();
    discovery = new Discovery(id, token, conf.transport().timeout());
    forecast = new Forecast(task.getJobConf().getNumMapTasks());
    boolean tcpWillDo = Requirement.isMet(conf.required(), TransferPath.TCP, false);
    transport = Transport.postponingUcx(conf.transport(), 1, tcpWillDo ? Forecast.SHORT : "");
    client =
        transport.client(
            new Identity(id.getJobID().toString(), token.getEncoded()), conf.required(), counters);
  }

  boolean maySpeakSkua() {
    return conf.stockOnly().isEmpty();
  }

  /** Starts fetching the maps' segments, in their order. */
  Fetch fetch(MapHost host, Collection<TaskAttemptID> maps) {
    // Only one copier at a time has a host.
    if (!peers.containsKey(host)) {
      peers.put(host, connect(host, maps));
    }
    Source source = new Source(Segments.blocks(reducer, maps), peer(host), null);
    return client.fetch(List.of(source), true, () -> {});
  }

  private Peer connect(MapHost host, Collection<TaskAttemptID> maps) {
    // The first answer is waited for here, since it says whether UCX will pay.
    Queue<CompletableFuture<Discovery.Found>> answered =
        new ArrayDeque<>(List.of(discovery.askHere(host, maps)));
    answered.element().thenAccept(found -> saw(found.segmentBytes()));
    return client.peer(
        Segments.SERVER,
        host.getHostName(),
        () ->
            (answered.isEmpty() ? discovery.askAside(host) : answered.remove())
                .thenApply(Discovery.Found::address));
  }

  private Peer peer(MapHost host) {
    return requireNonNull(peers.get(host));
  }

  private void saw(long segmentBytes) {
    if (forecast.provesLarge(segmentBytes)) {
      transport.startUcx();
      // They go on by TCP until UCX is ready.
      for (Peer peer : peers.values()) {
        if (peer.status().path() == TransferPath.TCP) {
          peer.retryNow();
        }
      }
    }
  }

  /** Whether the last failure was of all Skua's paths to the host, and not of one segment. */
  boolean isUnreachable(MapHost host) {
    return peer(host).status().path() == TransferPath.STOCK;
  }

  void segmentFailed(MapHost host, TaskAttemptID map, IOException failure) {
    counters.fallbacks().increment();
    LOG.warn("Skua fetches {} from {} by stock. Reason: {}.", map, host, failure.getMessage());
  }

  void arrivedBySkua(MapHost host, TransferPath path, long bytes) {
    check(host, path);
    saw(bytes);
  }

  void arrivedByStock(MapHost host, long bytes) {
    counters.bytes(TransferPath.STOCK).add(bytes);
    check(host, TransferPath.STOCK);
  }

  /** It fails the reducer and not the fetch, for which Hadoop would run good maps again. */
  private void check(MapHost host, TransferPath path) {
    Optional<String> reason = transport.shortfall(conf.required(), path, () -> peer(host));
    if (reason.isPresent()) {
      throw Requirement.unmet(
          SkuaConf.PREFIX, conf.required(), "segments of " + host, path, reason.get());
    }
  }

  @Override
  public void close() {
    transport.close();
  }
}
