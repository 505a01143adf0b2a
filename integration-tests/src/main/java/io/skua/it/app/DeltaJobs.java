package io.skua.it.app;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Writes Delta tables in the working directory. A step's result says how many files its table has,
 * and whether the rows are the right ones. The argument is a regular expression for the steps to
 * run.
 */
public final class DeltaJobs {
  /** A shuffle of these rows comes to more bytes than this, and Delta's own log to far fewer. */
  public static final int ROWS = 100_000;

  private final SparkSession spark;

  private DeltaJobs(SparkSession spark) {
    this.spark = spark;
  }

  public static void main(String[] args) throws InterruptedException {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      Steps steps = new Steps(spark);
      DeltaJobs jobs = new DeltaJobs(spark);
      jobs.all()
          .forEach(
              (name, write) -> {
                if (name.matches(args[0])) {
                  String table = System.getProperty("user.dir") + "/" + name;
                  steps.run(
                      name,
                      () -> {
                        write.accept(table);
                        return jobs.check(table);
                      });
                }
              });
    } finally {
      spark.stop();
    }
  }

  private Map<String, Consumer<String>> all() {
    Map<String, Consumer<String>> jobs = new LinkedHashMap<>();
    jobs.put("optimized", table -> delta(rows()).option("optimizeWrite", "true").save(table));
    jobs.put(
        "byTableProperty",
        table -> {
          spark.sql(
              ("CREATE TABLE delta.`%s` (id long, part long, hash long) USING delta PARTITIONED BY"
                      + " (part) TBLPROPERTIES (delta.autoOptimize.optimizeWrite = true)")
                  .formatted(table));
          delta(rows().repartition(3)).mode("append").save(table);
        });
    jobs.put(
        "plainWithoutAdaptiveExecution",
        table -> {
          spark.conf().set("spark.sql.adaptive.enabled", false);
          delta(rows().repartition(3)).save(table);
          spark.conf().unset("spark.sql.adaptive.enabled");
        });
    jobs.put(
        "merge",
        table -> {
          delta(rows().where("id % 2 = 0").selectExpr("id", "part", "0L hash")).save(table);
          rows().createOrReplaceTempView("source");
          spark.sql(
              ("MERGE INTO delta.`%s` t USING source s ON t.id = s.id WHEN MATCHED THEN UPDATE SET"
                      + " * WHEN NOT MATCHED THEN INSERT *")
                  .formatted(table));
        });
    return jobs;
  }

  private Dataset<Row> rows() {
    return spark.range(0, ROWS, 1, 4).selectExpr("id", "id % 5 part", "xxhash64(id) hash");
  }

  private static DataFrameWriter<Row> delta(Dataset<Row> rows) {
    return rows.write().format("delta");
  }

  private String check(String table) {
    Dataset<Row> found = spark.read().format("delta").load(table);
    String digest = "concat(count(*), ':', bit_xor(xxhash64(id, part, hash)))";
    boolean right = found.selectExpr(digest).first().equals(rows().selectExpr(digest).first());
    return (right ? "right" : "wrong") + ",files=" + found.inputFiles().length;
  }
}
