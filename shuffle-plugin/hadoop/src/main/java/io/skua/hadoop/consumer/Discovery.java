package io.skua.hadoop.consumer;

import io.skua.hadoop.wire.Announcement;
import io.skua.hadoop.wire.Segments;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.crypto.SecretKey;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;
import org.apache.hadoop.mapreduce.task.reduce.MapHost;
import org.apache.hadoop.util.Daemon;

/** Asks NodeManagers for their {@link Announcement}. Any thread may call it. */
record Discovery(TaskAttemptID reducer, SecretKey token, Duration timeout) {
  /** Where a host serves, and the mean size of a few of its segments. */
  record Found(InetSocketAddress address, long segmentBytes) {}

  /** Returns once the answer is in. */
  CompletableFuture<Found> askHere(MapHost host, Collection<TaskAttemptID> maps) {
    try {
      return CompletableFuture.completedFuture(ask(host, maps));
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * Returns at once: a network thread may be the one that reconnects, and must not wait for HTTP.
   */
  CompletableFuture<Found> askAside(MapHost host) {
    return CompletableFuture.completedFuture(host)
        .thenComposeAsync(same -> askHere(host, List.of()), work -> new Daemon(work).start());
  }

  private Found ask(MapHost host, Collection<TaskAttemptID> maps) throws IOException {
    StringBuilder request = new StringBuilder(Announcement.PATH);
    request.append("?job=").append(reducer.getJobID());
    request.append("&reduce=").append(reducer.getTaskID().getId());
    maps.stream()
        .limit(Announcement.MAX_SAMPLE)
        .forEach(map -> request.append("&map=").append(Segments.item(map)));
    URI uri = URI.create(host.getBaseUrl()).resolve(request.toString());
    HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection();
    try {
      http.setConnectTimeout((int) timeout.toMillis());
      http.setReadTimeout((int) timeout.toMillis());
      http.setInstanceFollowRedirects(false);
      http.setRequestProperty(
          SecureShuffleUtils.HTTP_HEADER_URL_HASH,
          SecureShuffleUtils.hashFromString(request.toString(), token));
      int status = http.getResponseCode();
      int port = http.getHeaderFieldInt(Announcement.PORT_HEADER, 0);
      if (status == HttpURLConnection.HTTP_BAD_REQUEST) {
        throw new IOException(
            "its NodeManager does not run SkuaShuffleHandler, or has logged why Skua is off there");
      } else if (status != HttpURLConnection.HTTP_OK || port < 1 || port > 65535) {
        throw new IOException(
            "its NodeManager answered with HTTP status " + status + " and no port");
      }
      return new Found(
          new InetSocketAddress(uri.getHost(), port),
          http.getHeaderFieldLong(Announcement.SEGMENT_BYTES_HEADER, 0));
    } finally {
      http.disconnect();
    }
  }
}
