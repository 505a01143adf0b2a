package io.skua.cli.perf;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.skua.cli.report.Spread;
import io.skua.transport.block.BlockList;
import io.skua.transport.memory.Device;
import io.skua.transport.memory.Slab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures the transport beside the other ways of moving the same bytes on this host. */
final class Comparisons {
  private static final int ROUNDS = 5;
  private static final int WARM_UP_ROUNDS = 8;
  private static final Duration ROUND_TRIP = Duration.ofMillis(2);

  private final Process owner;
  private final Invitation invitation;
  private final Duration time;
  private final boolean trustedFabric;
  private final List<Findings.Comparison> found = new ArrayList<>();
  private final List<Findings.Count> counts = new ArrayList<>();
  private final byte[] frame = new byte[ReducerMeter.FRAME_BYTES];

  /** Each round of each contender takes about {@code time}. */
  Comparisons(Process owner, Invitation invitation, Duration time, boolean trustedFabric) {
    this.owner = owner;
    this.invitation = invitation;
    this.time = time;
    this.trustedFabric = trustedFabric;
  }

  void run() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("skua-perf-");
    try {
      Owner.Rivals rivals = Owner.startRivals(owner, folder);
      try (SparkBlocks spark = new SparkBlocks(folder, rivals.sparkPort())) {
        byUcx(spark);
        byTcp(spark);
      }
      throughADelay(rivals.plainPort());
    } finally {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  private void byUcx(SparkBlocks spark) throws IOException {
    long before = sharedKibibytes();
    try (ReducerMeter skua = new ReducerMeter(Mode.GET, invitation, trustedFabric)) {
      skua.verify(MapFiles.byReducer().get(1));
      String path = skua.path().label();
      compareSpeed(
          path + " from files",
          "Spark's host-local read",
          files(skua::read),
          files(spark::readOnThisHost));
      Slab memory = Device.host().allocate(Messages.WORKING_SET_BYTES);
      try {
        for (int at = 0; at < memory.size(); at += Messages.MAX_BYTES) {
          memory.write(at, Messages.expected(at, Messages.MAX_BYTES));
        }
        for (int size : new int[] {64 << 10, 1 << 20}) {
          BlockList all = Messages.run(size, size, 0, Messages.WORKING_SET_BYTES / size);
          skua.verify(all);
          String name = "%s from an arena, %d KiB".formatted(path, size >> 10);
          compareSpeed(name, "memcpy", () -> skua.read(all), () -> copy(memory));
        }
      } finally {
        memory.release();
      }
      long most = 0;
      for (int first = 0; first < Messages.WORKING_SET_BYTES >> 20; first++) {
        skua.read(Messages.run(1 << 20, 1 << 20, first, 1));
        most = Math.max(most, sharedKibibytes() - before);
      }
      counts.add(
          new Findings.Count("MiB of shared memory resident in the reader, at most", most >> 10));
    }
  }

  private long copy(Slab memory) {
    for (int at = 0; at < memory.size(); at += frame.length) {
      memory.bytes().get(at, frame);
    }
    return memory.size();
  }

  private static long sharedKibibytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("RssShmem"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private void byTcp(SparkBlocks spark) {
    try (ReducerMeter skua = new ReducerMeter(Mode.TCP, invitation, false)) {
      skua.verify(MapFiles.byReducer().get(1));
      compare(
          "tcp from files",
          "Spark's client and server",
          "CPU s/GB",
          () -> cpuSecondsPerGigabyte(files(skua::read)),
          () -> cpuSecondsPerGigabyte(files(spark::fetch)));
    }
  }

  private double cpuSecondsPerGigabyte(Pace.Work work) {
    long before = cpuNanos();
    long bytes = Pace.of(time, work).bytes();
    return (double) (cpuNanos() - before) / bytes;
  }

  private long cpuNanos() {
    return Stream.of(ProcessHandle.current(), owner.toHandle())
        .mapToLong(process -> process.info().totalCpuDuration().orElseThrow().toNanos())
        .sum();
  }

  private void throughADelay(int plainPort) throws IOException {
    try (Relay toSkua = new Relay(invitation.socketAddress(), ROUND_TRIP);
        Relay toPlain =
            new Relay(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), plainPort), ROUND_TRIP);
        ReducerMeter skua =
            new ReducerMeter(Mode.TCP, new Invitation(invitation.key(), toSkua.address()), false);
        Socket plain = new Socket(InetAddress.getLoopbackAddress(), toPlain.address().getPort())) {
      for (String peer : List.of("new", "known")) {
        skua.read(Messages.run(1, 1, 0, 1));
        String name = "Round trips to the first byte from a " + peer + " peer";
        counts.add(new Findings.Count(name, toSkua.takeRoundTrips()));
      }
      BlockList all = Messages.run(1 << 20, 1 << 20, 0, Messages.WORKING_SET_BYTES >> 20);
      compareSpeed(
          "tcp with 2 ms of round trip",
          "a plain socket stream",
          () -> skua.read(all),
          () -> PlainStream.read(plain.getInputStream(), frame));
    }
  }

  private interface Reducer {
    long read(BlockList blocks) throws IOException;
  }

  private static Pace.Work files(Reducer reducer) {
    List<BlockList> reducers = MapFiles.byReducer();
    return () -> {
      long bytes = 0;
      for (BlockList blocks : reducers) {
        bytes += reducer.read(blocks);
      }
      return bytes;
    };
  }

  private void compareSpeed(String name, String rival, Pace.Work skua, Pace.Work theirs) {
    compare(
        name,
        rival,
        "GB/s",
        () -> Pace.of(time, skua).bytesPerSecond() / 1e9,
        () -> Pace.of(time, theirs).bytesPerSecond() / 1e9);
  }

  private void compare(
      String name, String rival, String unit, DoubleSupplier skua, DoubleSupplier theirs) {
    double[] ours = new double[ROUNDS];
    double[] others = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      ours[Math.max(0, round)] = skua.getAsDouble();
      others[Math.max(0, round)] = theirs.getAsDouble();
    }
    found.add(
        new Findings.Comparison(
            name,
            rival,
            unit,
            Spread.of(DoubleStream.of(ours)),
            Spread.of(DoubleStream.of(others)),
            Spread.of(
                IntStream.range(0, ROUNDS).mapToDouble(round -> ours[round] / others[round]))));
  }

  List<Findings.Comparison> found() {
    return found;
  }

  List<Findings.Count> counts() {
    return counts;
  }
}
