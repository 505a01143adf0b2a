package io.skua.transport.ucx;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.skua.transport.config.UcxPolicy;
import io.skua.transport.handshake.Capabilities;
import io.skua.transport.handshake.Location;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.MemoryKind;
import io.skua.transport.protocol.Failures;
import io.skua.ucp.UcpContext;
import io.skua.ucp.UcpLibrary;
import io.skua.ucp.UcpWorker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** UCX from start to stop, on a thread of its own. Failing to start is an outcome, not an error. */
public final class Ucx implements AutoCloseable {
  /** What starting came to. The driver is null exactly when the capabilities say "no UCX". */
  public record Started(Capabilities capabilities, @Nullable UcxDriver driver) {
    static Started without(String obstacle) {
      return new Started(Capabilities.withoutUcx(obstacle), null);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Ucx.class);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

  private final CompletableFuture<Started> started = new CompletableFuture<>();
  private final Thread thread;
  private final Duration timeout;

  /** Begins in the background, and comes to an outcome within twice the timeout. */
  public Ucx(UcxPolicy policy, Duration timeout, Device device) {
    this.timeout = timeout;
    thread = new Thread(() -> run(policy, device), "skua-ucx");
    thread.setDaemon(true);
    if (policy.enabled()) {
      startThread();
    } else {
      started.complete(Started.without(policy.whyOff()));
    }
  }

  private void startThread() {
    long limitMillis = 2 * timeout.toMillis();
    started.completeOnTimeout(
        Started.without("UCX did not start within " + limitMillis + " ms"),
        limitMillis,
        MILLISECONDS);
    thread.start();
  }

  /** Never fails. */
  public CompletableFuture<Started> started() {
    return started;
  }

  private void run(UcxPolicy policy, Device device) {
    try {
      UcxBuild build = bestBuild(policy, device.kind());
      TransportChoice choice = build.choice();
      if (choice.transports().isEmpty()) {
        started.complete(Started.without(choice.obstacle()));
        return;
      }
      if (choice.leavesRdmaDevicesIdle()) {
        LOG.warn("Skua uses no RDMA. Reason: {}.", choice.obstacle());
      }
      UcpLibrary library = UcxEnvironment.load(build.bundled());
      String version = library.version();
      DeviceSupport support =
          DeviceSupport.of(
              device.kind(),
              choice.transports(),
              version,
              UcxEnvironment.deviceSettingTurnedOff(library.settings()));
      device.select();
      UcpContext context = UcxEnvironment.open(library, support.transports(), policy);
      UcxMemory memory = new UcxMemory(context);
      try {
        // A registration succeeds even where the context has no such memory domain.
        boolean known = context.memoryTypes().contains(device.kind().forUcx());
        Capabilities capabilities =
            new Capabilities(
                version,
                choice.obstacle(),
                support.transports(),
                device.kind().toString(),
                support.obstacle().isEmpty() && !known
                    ? DeviceSupport.lacksModule(device.kind(), version)
                    : support.obstacle(),
                UcxEnvironment.thatMustMatch(library.settings(), support.transports()),
                Location.ofThisProcess());
        UcpWorker worker = context.newWorker();
        try (UcxDriver driver = new UcxDriver(memory, worker, device.kind())) {
          if (started.complete(new Started(capabilities, driver))) {
            LOG.debug("UCX started: {}", capabilities);
            driver.run();
          }
        }
      } finally {
        memory.close();
      }
    } catch (IOException | InterruptedException | RuntimeException | LinkageError e) {
      if (!started.complete(Started.without("UCX did not start: " + Failures.describe(e)))
          && !(e instanceof InterruptedException)) {
        LOG.warn("Skua's UCX thread has stopped, and transfers will use TCP.", e);
      }
    }
  }

  /** The system's, unless the jar's can do more on this host. */
  private UcxBuild bestBuild(UcxPolicy policy, MemoryKind kind)
      throws IOException, InterruptedException {
    UcxBuild system = UcxTrial.run(policy, timeout, false);
    if (system.bundled() || system.shortcoming(kind).isEmpty() || !UcpLibrary.canLoadBundled()) {
      return system;
    }
    UcxBuild bundled = UcxTrial.run(policy, timeout, true);
    if (!bundled.beats(system, kind)) {
      return system;
    }
    LOG.info("Skua uses the UCX in its jar. With the system's, {}.", system.shortcoming(kind));
    return bundled;
  }

  /** A JVM that exits with a live context can crash on its way out, so this waits a little. */
  @Override
  public void close() {
    if (started.complete(Started.without("Skua is stopping"))) {
      thread.interrupt();
    }
    UcxDriver driver = started.join().driver();
    if (driver != null) {
      driver.stop();
    }
    try {
      thread.join(STOP_TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Whether its thread, and with it all use of memory by UCX, has ended or never began. */
  public boolean hasEnded() {
    return !thread.isAlive();
  }
}
