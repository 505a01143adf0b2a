package io.skua.it.app;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Runs the jobs in one application, since starting Spark costs more than any of them.
 *
 * <p>The arguments are a directory for the checkpoints and results, and a regular expression for
 * the names of the jobs to run. Each query prints {@code TIME name N ms}.
 */
public final class ShuffleJobs {
  /** A JSON object with a {@link JobResult} for each job's name. */
  public static final String RESULTS_FILE = "results.json";

  private ShuffleJobs() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path directory = Path.of(args[0]);
    String wanted = args[1];
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      RollCall.take(spark);
      Checkpoint.STARTED.pause(directory);

      Map<String, JobResult> results = new LinkedHashMap<>();
      for (SqlJob job : SqlJob.candidates(wanted)) {
        if (job.name().matches(wanted)) {
          long startNanos = System.nanoTime();
          results.put(job.name(), job.run(directory));
          System.out.printf(
              "%nTIME %s %d ms%n", job.name(), (System.nanoTime() - startNanos) / 1_000_000);
        }
      }
      RddJob.ALL.stream()
          .filter(job -> job.name().matches(wanted))
          .forEach(job -> results.put(job.name(), job.run(spark)));
      new ObjectMapper().writeValue(directory.resolve(RESULTS_FILE).toFile(), results);
      Checkpoint.FINISHED.pause(directory);
    }
  }
}
