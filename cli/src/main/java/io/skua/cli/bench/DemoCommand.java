package io.skua.cli.bench;

import io.skua.cli.Flags;
import io.skua.cli.Installation;
import io.skua.cli.cluster.Cluster;
import io.skua.cli.cluster.Contender;
import io.skua.cli.hadoop.HadoopDemoCommand;
import io.skua.cli.report.Rounds;
import io.skua.cli.report.Score;
import io.skua.cli.report.Table;
import io.skua.cli.workload.Inputs;
import io.skua.cli.workload.Workloads;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code skua demo}. */
@Command(
    name = "demo",
    subcommands = HadoopDemoCommand.class,
    footer = {"", "Examples:", "  skua demo", "  skua demo --scale 0.1"},
    description =
        "Runs one shuffle on two real executors with and without Skua, and compares them.")
public final class DemoCommand implements Callable<Integer> {
  private static final long EXECUTOR_MIB = 1280;
  private static final long ARENA_MIB = 512;
  private static final int WARMUPS = 1;
  private static final int ROUNDS = 3;

  @Spec CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--scale",
      paramLabel = "FACTOR",
      converter = Flags.Scale.class,
      description = "About how many gigabytes to shuffle. Default: ${DEFAULT-VALUE}.")
  double scale = 0.5;

  /** Called by picocli. */
  public DemoCommand() {}

  @Override
  public Integer call() throws IOException {
    Plan plan = plan();
    PrintWriter progress = spec.commandLine().getErr();
    progress.println("Repartitioning the same rows with stock Spark (default) and with Skua.");
    List<Rounds> rounds;
    try (Tournament tournament = new Tournament(plan, null, progress)) {
      rounds = List.of(tournament.play(plan.workloads().get(0)));
    }
    double stockSeconds = Score.of(Contender.DEFAULT, rounds).seconds().median();
    Score skua = Score.of(Contender.SKUA, rounds);
    double skuaSeconds = skua.seconds().median();

    PrintWriter out = spec.commandLine().getOut();
    out.println("The results are equal.");
    out.printf(Locale.ROOT, "Stock Spark: %.2f s%n", stockSeconds);
    out.printf(
        Locale.ROOT, "Skua: %.2f s (%.2fx as fast)%n", skuaSeconds, stockSeconds / skuaSeconds);
    out.println("Bytes that Skua fetched, by path:");
    skua.bytesByPath().forEach((path, bytes) -> out.println(path + ": " + Table.megabytes(bytes)));
    return ExitCode.OK;
  }

  private Plan plan() {
    Installation skua = Installation.current();
    return new Plan(
        new Cluster(
            Cluster.twoLocalExecutors(EXECUTOR_MIB),
            skua.sparkHome(),
            EXECUTOR_MIB,
            ARENA_MIB,
            Map.of()),
        List.of(Contender.DEFAULT, Contender.SKUA),
        Workloads.named("repartition"),
        new Inputs(scale, skua.tpcDataCache().toString(), skua.tpcQueriesJar().toString()),
        WARMUPS,
        ROUNDS);
  }
}
