package io.skua.cli.perf;

import com.google.common.net.HostAndPort;
import io.skua.cli.Child;
import io.skua.cli.CommandFailure;
import io.skua.cli.Conventions;
import io.skua.cli.perf.Memories.End;
import io.skua.transport.memory.Device;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code skua perf}. */
@Command(
    name = "perf",
    sortOptions = false,
    footer = {
      "",
      "Examples:",
      "  skua perf get",
      "  skua perf --memory cuda",
      "  skua perf --listen 10.0.0.7 --trusted-fabric"
    },
    description = {
      "Measures the transport's bandwidth and latency by message size, and verifies the bytes.",
      "With no options it starts its own peer on this host, and ends by comparing the transport with"
          + " memcpy, a plain socket and Spark's own ways of reading blocks."
    })
public final class PerfCommand implements Callable<Integer> {
  private static final List<Integer> SIZES =
      IntStream.iterate(1, size -> size <= Messages.MAX_BYTES, size -> 2 * size).boxed().toList();

  /** In the time of this many measurements, the JIT has compiled the path. */
  private static final int WARM_UP = 15;

  @Spec CommandSpec spec = CommandSpec.create();

  @Parameters(
      paramLabel = "MODE",
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all three.")
  List<Mode> modes = new ArrayList<>();

  @Option(
      names = "--listen",
      paramLabel = "HOST[:PORT]",
      converter = Address.class,
      description =
          "Serve another host from this address until interrupted, and print the command to run"
              + " there.")
  @Nullable HostAndPort listen;

  @Option(
      names = "--connect",
      paramLabel = "KEY@HOST:PORT",
      converter = Invitation.Parser.class,
      description = "Measure against a host that runs --listen.")
  @Nullable Invitation connect;

  @Option(
      names = "--trusted-fabric",
      description =
          "Allow RDMA, which get and put need between hosts. Whoever reaches the fabric can then"
              + " read and write this process.")
  boolean trustedFabric;

  @Option(
      names = "--millis",
      paramLabel = "N",
      description = "How long to measure each figure. Default: ${DEFAULT-VALUE}.")
  int millis = 200;

  @Option(
      names = "--compare",
      description = "Run only the comparisons, or those and the named modes.")
  boolean compare;

  @Option(
      names = "--json",
      description = "Print JSON, with the fields tests, comparisons and counts.")
  boolean json;

  private final Findings findings =
      new Findings(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());

  @Mixin Memories memories = new Memories();

  /** Called by picocli. */
  public PerfCommand() {}

  /** Runs this command alone, which needs none of Spark's jars. */
  public static void main(String[] arguments) {
    System.exit(Conventions.commandLine(new PerfCommand()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (millis < 1 || millis > 60_000) {
      throw new ParameterException(
          spec.commandLine(), "--millis is " + millis + ", and must be from 1 to 60000");
    }
    if (listen != null && connect != null) {
      throw new ParameterException(
          spec.commandLine(), "use --listen on one host and --connect on the other");
    }
    if (compare && (listen != null || connect != null || memories.given())) {
      throw new ParameterException(
          spec.commandLine(),
          "--compare runs on this host, so leave out --listen, --connect and --memory");
    }
    if (listen != null) {
      return serve(listen);
    }
    Device device = memories.open(End.READER, usesUcx());
    int status = connect != null ? measure(connect, device) : measureOnThisHost(device);
    if (json) {
      spec.commandLine().getOut().println(findings.toJson());
    }
    return status;
  }

  private boolean usesUcx() {
    return modes.isEmpty() || modes.stream().anyMatch(Mode::usesUcx);
  }

  private int serve(HostAndPort address) throws IOException, InterruptedException {
    Owner owner = new Owner(memories.open(End.OWNER, usesUcx()), memories.given(), trustedFabric);
    Runtime.getRuntime().addShutdownHook(new Thread(owner::close));
    String memory = memories.given() ? " --memory " + memories.kind(End.READER) : "";
    String trust = trustedFabric ? " --trusted-fabric" : "";
    spec.commandLine()
        .getOut()
        .println("bin/skua perf --connect " + owner.listen(address) + memory + trust);
    spec.commandLine().getErr().println("Run that on the other host. Ctrl-C stops this end.");
    new CountDownLatch(1).await();
    return ExitCode.OK;
  }

  private int measureOnThisHost(Device device) throws IOException, InterruptedException {
    memories.open(End.OWNER, usesUcx());
    Process owner = Owner.spawn(memories, trustedFabric);
    try {
      Invitation invitation = new Invitation.Parser().convert(Owner.nextAnswer(owner));
      int status = compare && modes.isEmpty() ? ExitCode.OK : measure(invitation, device);
      if (status == ExitCode.OK && (compare || (modes.isEmpty() && !memories.given()))) {
        compare(new Comparisons(owner, invitation, Duration.ofMillis(3L * millis), trustedFabric));
      }
      return status;
    } finally {
      Child.stop(owner);
    }
  }

  private void compare(Comparisons comparisons) throws IOException, InterruptedException {
    comparisons.run();
    findings.comparisons().addAll(comparisons.found());
    findings.counts().addAll(comparisons.counts());
    PrintWriter out = tables();
    out.println("# Skua beside other ways, in turns: the median, with the least and the greatest");
    for (Findings.Comparison row : findings.comparisons()) {
      out.printf(
          Locale.ROOT,
          "%-30s%s: %.2f %s, against %.2f by %s%n",
          row.name(),
          row.ratio().format("x"),
          row.skua().median(),
          row.unit(),
          row.theirs().median(),
          row.rival());
    }
    findings.counts().forEach(count -> out.println(count.name() + ": " + count.value()));
  }

  private PrintWriter tables() {
    return json ? new PrintWriter(Writer.nullWriter()) : spec.commandLine().getOut();
  }

  /** A mode that cannot run does not stop the others. */
  private int measure(Invitation owner, Device device) throws IOException {
    int status = ExitCode.OK;
    for (Mode mode : modes.isEmpty() ? List.of(Mode.values()) : modes) {
      try (Meter meter =
          memories.given()
              ? new BufferMeter(mode, owner, device, trustedFabric)
              : new ReducerMeter(mode, owner, trustedFabric)) {
        print(mode, meter);
      } catch (CommandFailure e) {
        spec.commandLine().getErr().println("skua: " + e.getMessage());
        status = ExitCode.SOFTWARE;
      }
    }
    return status;
  }

  private void print(Mode mode, Meter meter) {
    PrintWriter out = tables();
    Duration each = Duration.ofMillis(millis);
    Findings.Test test = new Findings.Test(mode.toString(), meter.verify(1), new ArrayList<>());
    findings.tests().add(test);
    out.printf("# Skua %s test, %s%n", mode, test.route());
    out.printf("%-10s%20s%20s%14s%n", "# Size", "Bandwidth (MB/s)", "Latency (us)", "Validation");
    meter.latencyMicros(16 << 10, each.multipliedBy(WARM_UP));
    meter.megabytesPerSecond(1 << 10, each.multipliedBy(WARM_UP / 3));
    for (int size : SIZES) {
      double bandwidth = meter.megabytesPerSecond(size, each);
      double latency = meter.latencyMicros(size, each);
      meter.verify(size);
      test.sizes().add(new Findings.Row(size, bandwidth, latency));
      out.printf(Locale.ROOT, "%-10d%20.2f%20.2f%14s%n", size, bandwidth, latency, "Pass");
    }
    out.println();
  }

  static final class Address implements ITypeConverter<HostAndPort> {
    @Override
    public HostAndPort convert(String text) {
      return HostAndPort.fromString(text.strip());
    }
  }
}
