package io.skua.transport.protocol;

import io.netty.channel.Channel;
import io.skua.transport.config.TransportSettings;
import java.util.concurrent.Semaphore;

/**
 * Bounds the connections of one direction, and with them UCX's endpoints. Any thread may call it.
 */
public final class PeerLimit {
  private final Semaphore places;
  private final String refusal;

  public PeerLimit(TransportSettings settings) {
    places = new Semaphore(settings.maxPeers());
    refusal =
        "the limit of %d peers is reached%s"
            .formatted(settings.maxPeers(), settings.ucx().advice(". Raise %smaxPeers"));
  }

  /** Gives the channel a place until it closes, if there is one. */
  public boolean admit(Channel channel) {
    boolean admitted = places.tryAcquire();
    if (admitted) {
      channel.closeFuture().addListener(closed -> places.release());
    }
    return admitted;
  }

  public String refusal() {
    return refusal;
  }
}
