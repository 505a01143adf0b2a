package io.skua.spark.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.spark.LocalSpark;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import org.junit.jupiter.api.Test;

class FailedMonitorTest {
  private record Squatter(RpcEnv rpcEnv) implements RpcEndpoint {}

  @Test
  void jobsRunThoughTheDriverCannotCollectReports() {
    try (JavaSparkContext spark = new JavaSparkContext(LocalSpark.conf())) {
      RpcEnv rpc = spark.env().rpcEnv();
      rpc.setupEndpoint(Collector.ENDPOINT, new Squatter(rpc));

      assertThat(spark.parallelize(List.of(1, 2, 3), 2).repartition(3).collect())
          .containsExactlyInAnyOrder(1, 2, 3);
      assertThat(spark.env().metricsSystem().getSourcesByName("skua.total").isEmpty()).isTrue();
      assertThat(LocalSpark.counter("bytesFetched.local")).isPositive();
    }
  }
}
