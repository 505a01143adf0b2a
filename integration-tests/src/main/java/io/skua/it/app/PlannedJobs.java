package io.skua.it.app;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.max;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Jobs whose results, or whose memory, follow from the sizes that map tasks report. The arguments
 * name the jobs, and each prints a line of {@link #RESULT}, its name and one number.
 */
public final class PlannedJobs {
  public static final String RESULT = "Result of ";

  /** About 600 MB of rows for one day, which shrink to a tenth. */
  private static final String URLS =
      """
      SELECT int(id / 1e9) AS day,
        concat('https://www.example.com/catalogue/departments/garden-and-outdoor/offers',
          '?utm_source=newsletter&utm_medium=email&page=', id % 1000) AS url
      FROM range(0, 4000000, 1, 4)
      """;

  private final SparkSession session = SparkSession.builder().getOrCreate();
  private final Path tables = Path.of("tables").toAbsolutePath();

  private PlannedJobs() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    PlannedJobs jobs = new PlannedJobs();
    try (JavaSparkContext spark = JavaSparkContext.fromSparkContext(jobs.session.sparkContext())) {
      RollCall.take(spark);
      for (String name : args) {
        System.out.println(RESULT + name + ": " + jobs.run(name));
      }
    }
  }

  private long run(String name) throws IOException {
    return switch (name) {
      case "halves" -> rowsInHalves(padded().distinct());
      case "halvesAfterTwoShuffles" ->
          rowsInHalves(padded().repartition(6, col("s")).groupBy("k").agg(max("s")));
      case "partitions" -> padded().distinct().javaRDD().getNumPartitions();
      case "parquetFiles" -> parquetFiles();
      case "icebergFiles" -> icebergFiles();
      case "onePartition" -> constantBytes("REPARTITION(1)", "id * 0");
      case "hotKey" -> constantBytes("REPARTITION(20, k)", "IF(id % 100 = 0, id, 0)");
      default -> throw new IllegalArgumentException("There is no job " + name);
    };
  }

  private Dataset<Row> padded() {
    return session
        .range(0, 1_500_000, 1, 4)
        .selectExpr("xxhash64(id, 0) k", "lpad(id, 120, 'x') s");
  }

  /** Each half runs the query anew, and they fit together only if both get the same partitions. */
  private static long rowsInHalves(Dataset<Row> rows) {
    Dataset<Row>[] halves = rows.randomSplit(new double[] {0.5, 0.5}, 1);
    return halves[0].count() + halves[1].count();
  }

  private long parquetFiles() throws IOException {
    Path table = tables.resolve("parquet");
    session
        .sql("SELECT /*+ REBALANCE(day) */ * FROM (" + URLS + ")")
        .write()
        .partitionBy("day")
        .parquet(table.toString());
    return dataFiles(table);
  }

  private long icebergFiles() throws IOException {
    Path warehouse = tables.resolve("iceberg");
    session.conf().set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog");
    session.conf().set("spark.sql.catalog.lake.type", "hadoop");
    session.conf().set("spark.sql.catalog.lake.warehouse", warehouse.toString());
    session.sql("CREATE TABLE lake.web.visits USING iceberg PARTITIONED BY (day) AS " + URLS);
    return dataFiles(warehouse);
  }

  private static long dataFiles(Path table) throws IOException {
    try (Stream<Path> files = Files.walk(table)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).count();
    }
  }

  /** Shuffles 1.6 GB of nearly constant rows from 40 maps, and counts the bytes that arrive. */
  private long constantBytes(String hint, String key) {
    return session
        .sql(
            "SELECT /*+ %s */ %s AS k, repeat('x', 8000 + int(id / 1e9)) FROM range(0, 200000, 1, 40)"
                .formatted(hint, key))
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .map(row -> (long) row.getUTF8String(1).numBytes())
        .fold(0L, Long::sum);
  }
}
