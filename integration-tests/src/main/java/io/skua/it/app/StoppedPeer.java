package io.skua.it.app;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partition;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;
import scala.collection.Iterator;

/**
 * Fills every slot of four executors with a reader, for a test that stops one executor at {@link
 * Checkpoint#READING}. Most readers need that executor, and a few need only the others.
 *
 * <p>Spark places tasks as it likes, so each task takes its role from where it finds itself, and
 * opens that role's shuffle. Tasks tell the driver how far they are by files.
 */
public final class StoppedPeer {
  public static final int EXECUTORS = 4;
  public static final int SLOTS = 16;

  /** The id of the executor to stop. */
  public static final String VICTIM = "3";

  /** Printed when all bystanders have finished, before the number of latecomers that have. */
  public static final String BYSTANDERS_DONE =
      "All bystanders have finished. Latecomers that have: ";

  private static final int BYSTANDERS_EACH = 2;
  private static final int ROW_BYTES = 16 << 10;

  private static final AtomicInteger NEXT_SLOT = new AtomicInteger();

  /** This executor's tasks that have turned to the victim since it was stopped. */
  private static final Queue<Thread> DEPENDENTS = new ConcurrentLinkedQueue<>();

  private enum Role {
    /** Runs on the victim, and is stopped while it reads from the others. */
    STOPPED,
    /** Has begun to read from the victim when that is stopped. */
    INTERRUPTED,
    /** Begins to read from the victim after that. */
    LATECOMER,
    /** Reads from the healthy executors, once the others beside it can get no further. */
    BYSTANDER
  }

  /** A shuffle with one reducer, which any task can read. */
  private record Source(RDD<Tuple2<Integer, byte[]>> rdd, Partition partition, long rows, long hash)
      implements Serializable {
    /** Runs one map on each executor. Either the victim's writes rows, or those of the others. */
    static Source write(JavaSparkContext spark, boolean onVictim, int rowsEach) {
      JavaPairRDD<Integer, byte[]> shuffled =
          spark
              .parallelize(Collections.nCopies(EXECUTORS, 0), EXECUTORS)
              .flatMap(
                  unused -> IntStream.range(0, isVictim() == onVictim ? rowsEach : 0).iterator())
              .mapToPair(key -> new Tuple2<>(key, row(key)))
              .partitionBy(new HashPartitioner(1));
      shuffled.count();
      long maps = onVictim ? 1 : EXECUTORS - 1;
      long hash = IntStream.range(0, rowsEach).mapToLong(key -> Arrays.hashCode(row(key))).sum();
      return new Source(shuffled.rdd(), shuffled.partitions().get(0), maps * rowsEach, maps * hash);
    }

    Iterator<Tuple2<Integer, byte[]>> open() {
      return rdd.iterator(partition, TaskContext.get());
    }

    void check(Iterator<Tuple2<Integer, byte[]>> reader) {
      long readRows = 0;
      long readHash = 0;
      for (; reader.hasNext(); readRows++) {
        readHash += Arrays.hashCode(reader.next()._2());
      }
      if (readRows != rows || readHash != hash) {
        throw new IllegalStateException(
            "Read %d rows with hash %d, not %d with %d".formatted(readRows, readHash, rows, hash));
      }
    }
  }

  private StoppedPeer() {}

  /** The results give the number of tasks in each role that read the right rows. */
  public static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    String events = Files.createDirectory(directory.resolve("events")).toString();
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      RollCall.take(spark);
      Checkpoint.STARTED.pause(directory);
      // More than a reader fetches ahead.
      Source victims = Source.write(spark, true, 1024);
      Source others = Source.write(spark, false, 128);

      int tasks = EXECUTORS * SLOTS;
      Future<List<Role>> job =
          spark
              .parallelize(Collections.nCopies(tasks, 0), tasks)
              .map(unused -> play(victims, others, events))
              .collectAsync();
      await(() -> count(events, "ready") == tasks || job.isDone());
      Checkpoint.READING.pause(directory);
      Files.createFile(Path.of(events, "go"));
      await(() -> count(events, Role.BYSTANDER.name()) == (EXECUTORS - 1) * BYSTANDERS_EACH);
      System.out.printf("%n%s%d.%n", BYSTANDERS_DONE, count(events, Role.LATECOMER.name()));

      List<Role> roles = job.get();
      Map<String, JobResult> results = new TreeMap<>();
      for (Role role : Role.values()) {
        results.put(
            role.name(),
            new JobResult(Collections.frequency(roles, role), 0, List.of(), List.of()));
      }
      new ObjectMapper().writeValue(directory.resolve(ShuffleJobs.RESULTS_FILE).toFile(), results);
      Checkpoint.FINISHED.pause(directory);
    }
  }

  private static Role play(Source victims, Source others, String events) throws Exception {
    Role role = roleOf(NEXT_SLOT.getAndIncrement());
    Source source = role == Role.STOPPED || role == Role.BYSTANDER ? others : victims;
    Iterator<Tuple2<Integer, byte[]>> begun =
        role == Role.STOPPED || role == Role.INTERRUPTED ? source.open() : null;
    if (begun != null && !begun.hasNext()) {
      throw new IllegalStateException("The shuffle is empty");
    }
    report(events, "ready");
    await(() -> Files.exists(Path.of(events, "go")));
    if (role == Role.BYSTANDER) {
      await(
          () ->
              DEPENDENTS.size() == SLOTS - BYSTANDERS_EACH
                  && DEPENDENTS.stream().noneMatch(t -> t.getState() == Thread.State.RUNNABLE));
    } else if (role != Role.STOPPED) {
      DEPENDENTS.add(Thread.currentThread());
    }
    source.check(begun == null ? source.open() : begun);
    report(events, role.name());
    return role;
  }

  private static Role roleOf(int slot) {
    if (isVictim()) {
      return Role.STOPPED;
    }
    if (slot < BYSTANDERS_EACH) {
      return Role.BYSTANDER;
    }
    return slot % 2 == 0 ? Role.INTERRUPTED : Role.LATECOMER;
  }

  private static boolean isVictim() {
    return SparkEnv.get().executorId().equals(VICTIM);
  }

  private static byte[] row(int key) {
    byte[] row = new byte[ROW_BYTES];
    new Random(key).nextBytes(row);
    return row;
  }

  private static void report(String events, String event) throws IOException {
    Files.createFile(Path.of(events, event + "-" + TaskContext.getPartitionId()));
  }

  private static long count(String events, String event) throws IOException {
    try (Stream<Path> files = Files.list(Path.of(events))) {
      return files.filter(file -> file.getFileName().toString().startsWith(event)).count();
    }
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plusSeconds(180);
    while (!condition.call()) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("The other tasks, or the test, did not go on");
      }
      Thread.sleep(100);
    }
  }
}
