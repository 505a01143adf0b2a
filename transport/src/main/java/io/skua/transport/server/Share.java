package io.skua.transport.server;

import io.netty.channel.Channel;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/**
 * One application's part of a server. The staging memory and the disks serve requests in the order
 * asked, so a limit on how many of an application's are being read keeps a large or stalled one
 * from crowding out the rest. Any thread may call it.
 */
public final class Share implements AutoCloseable {
  private final int maxPeers;
  private final int maxTransfers;
  private final Set<Channel> peers = new HashSet<>();
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int transfers;
  private boolean closed;

  public Share(int maxPeers, int maxTransfers) {
    this.maxPeers = maxPeers;
    this.maxTransfers = maxTransfers;
  }

  /** Gives the channel a place until it closes, if there is one. */
  synchronized boolean admit(Channel channel) {
    if (closed || peers.size() == maxPeers) {
      return false;
    }
    peers.add(channel);
    channel.closeFuture().addListener(done -> leave(channel));
    return true;
  }

  private synchronized void leave(Channel channel) {
    peers.remove(channel);
  }

  /** Runs the transfer's start in its turn, which must not block. {@link #end} must follow. */
  void begin(Runnable start) {
    synchronized (this) {
      if (transfers == maxTransfers) {
        waiting.add(start);
        return;
      }
      transfers++;
    }
    start.run();
  }

  void end() {
    Runnable next;
    synchronized (this) {
      next = waiting.poll();
      if (next == null) {
        transfers--;
        return;
      }
    }
    next.run();
  }

  /** Disconnects the application's peers, which releases all that they hold, and admits no more. */
  @Override
  public void close() {
    List<Channel> connected;
    synchronized (this) {
      closed = true;
      connected = List.copyOf(peers);
    }
    connected.forEach(Channel::close);
  }
}
