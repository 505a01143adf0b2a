package io.skua.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.skua.it.harness.Build;
import io.skua.it.harness.Command;
import io.skua.it.harness.CondaForge;
import io.skua.it.harness.Outcome;
import io.skua.it.harness.Reference;
import io.skua.it.harness.Spark;
import io.skua.it.harness.Submission;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An arena on a GPU: on the transport's stand-in for one, and on real libraries without one. */
@Tag("slow")
class GpuArenaTest {
  @TempDir static Path standIn;

  @BeforeAll
  static void buildStandIn() throws Exception {
    Path source = Build.file("transport/src/test/resources/io/skua/transport/harness/stand_in.cc");
    Path library = standIn.resolve("libcuda.so.1");
    Command.output(
        Duration.ofMinutes(2),
        List.of("g++", "-shared", "-fPIC", source.toString(), "-o", library.toString()));
    Files.createSymbolicLink(standIn.resolve("libamdhip64.so.7"), library);
  }

  private static Submission arena(String name, String type, String size, Path libraries) {
    return Submission.skua(name, Spark.fromMaven())
        .arena(size)
        .conf("spark.shuffle.skua.memory.type", type)
        .env("LD_LIBRARY_PATH", libraries);
  }

  private static Outcome givesStocksRowsByShm(Submission submission) throws Exception {
    Outcome outcome = submission.run();
    Reference.assertHasStocksRows(outcome);
    assertThat(outcome.remotePaths()).containsExactly("shm");
    assertThat(outcome.total("skua.fallbacks")).isZero();
    assertThat(outcome.crashReports()).isEmpty();
    return outcome;
  }

  @Test
  void outputsStayOnTheGpuThatSparkAssigned() throws Exception {
    Path script = standIn.resolve("gpus");
    Files.writeString(script, "#!/bin/sh\necho '{\"name\":\"gpu\",\"addresses\":[\"1\"]}'\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();

    Outcome outcome =
        givesStocksRowsByShm(
            arena("gpu-cuda", "CUDA", "256m", standIn)
                .conf("spark.worker.resource.gpu.amount", 1)
                .conf("spark.worker.resource.gpu.discoveryScript", script)
                .conf("spark.executor.resource.gpu.amount", 1)
                .conf("spark.task.resource.gpu.amount", 1));

    assertThat(outcome.executorLogs()).contains("on cuda device 1, which Spark assigned");
    assertThat(outcome.total("skua.bytesWritten.arena")).isPositive();
    assertThat(outcome.total("skua.bytesWritten.file")).isZero();
  }

  @Test
  void aSmallArenaOverflowsToFilesAndIsReused() throws Exception {
    Outcome outcome = givesStocksRowsByShm(arena("gpu-rocm", "rocm", "4m", standIn));

    assertThat(outcome.total("skua.bytesWritten.arena")).isGreaterThan(2 * (4 << 20));
    assertThat(outcome.total("skua.bytesWritten.file")).isPositive();
  }

  @Test
  void aFullDeviceLeavesFiles() throws Exception {
    assertFiles(
        arena("gpu-full", "cuda", "256m", standIn).env("STAND_IN_BYTES", 0), "OUT_OF_MEMORY");
  }

  @Test
  void ucxsCudaModulesWithNoDriverLeaveFiles() throws Exception {
    assumeFalse(Files.exists(Path.of("/dev/nvidiactl")), "this host has NVIDIA's driver");

    assertFiles(
        arena("gpu-no-driver", "cuda", "256m", CondaForge.ucxLibraries("1.22")),
        "cuda memory is not available: no driver");
  }

  @Test
  void ucxsRocmModulesWithNoDeviceLeaveFiles() throws Exception {
    assumeFalse(Files.exists(Path.of("/dev/kfd")), "this host has an AMD GPU");
    Path ucx = CondaForge.cache().resolve("ucx-rocm/lib");
    assumeTrue(
        Files.exists(ucx.resolve("ucx/libuct_rocm.so")), "bin/rocm-ucx has not built " + ucx);

    assertFiles(
        arena("gpu-no-device", "rocm", "256m", ucx), "rocm memory is not available: no device");
  }

  private static void assertFiles(Submission submission, String reason) throws Exception {
    Outcome outcome = givesStocksRowsByShm(submission.only("repartition"));

    assertThat(outcome.executorLogs()).containsPattern("arena stays at 0 of 256 MiB.*" + reason);
    assertThat(outcome.total("skua.bytesWritten.arena")).isZero();
  }
}
