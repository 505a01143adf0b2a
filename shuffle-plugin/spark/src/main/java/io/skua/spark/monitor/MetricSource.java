package io.skua.spark.monitor;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.function.ToLongFunction;
import org.apache.spark.metrics.source.Source;

/** Every {@link Metric}, as a source in Spark's metrics system. */
record MetricSource(String sourceName, MetricRegistry metricRegistry) implements Source {
  static MetricSource of(String name, ToLongFunction<Metric> values) {
    MetricRegistry registry = new MetricRegistry();
    for (Metric metric : Metric.values()) {
      if (metric.kind() == Metric.Kind.COUNT) {
        registry.register(
            metric.label(),
            new Counter() {
              @Override
              public long getCount() {
                return values.applyAsLong(metric);
              }
            });
      } else {
        registry.register(metric.label(), (Gauge<Long>) () -> values.applyAsLong(metric));
      }
    }
    return new MetricSource(name, registry);
  }
}
