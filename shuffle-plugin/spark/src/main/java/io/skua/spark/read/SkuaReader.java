package io.skua.spark.read;

import io.skua.spark.cluster.Peers;
import io.skua.spark.compat.SparkVersions;
import io.skua.spark.durable.Storage;
import io.skua.spark.frame.Decompressor;
import io.skua.spark.frame.FrameCipher;
import io.skua.spark.frame.FrameCodec;
import io.skua.spark.frame.FrameReader;
import io.skua.spark.frame.FramedHandle;
import io.skua.spark.frame.RecordFormat;
import io.skua.spark.frame.SkuaHandle;
import io.skua.spark.store.OutputStore;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Reads one reduce task's input: blocks, to frames, to records, then combined and sorted if asked.
 */
public final class SkuaReader<K, C> implements ShuffleReader<K, C> {
  /** What an executor's readers share. */
  public record Shared(
      SparkEnv env, OutputStore store, Peers peers, FrameCodec codec, Optional<Storage> storage) {}

  private final Shared shared;
  private final SkuaHandle<K, ?, C> handle;
  private final List<BlockPlan> plans;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;

  public SkuaReader(
      Shared shared,
      SkuaHandle<K, ?, C> handle,
      List<BlockPlan> plans,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.shared = shared;
    this.handle = handle;
    this.plans = plans;
    this.context = context;
    this.metrics = metrics;
  }

  @Override
  public Iterator<Product2<K, C>> read() {
    TaskBlocks input = new TaskBlocks(shared, plans, handle, context, metrics);
    // The blocks are already being fetched, and making the serializer can fail.
    Cleanup cleanup = new Cleanup(input::close);
    context.addTaskCompletionListener(cleanup);
    Records records = records(input);
    cleanup.replace(records::close);
    records.atEnd(cleanup::cancel);
    ShuffleDependency<K, ?, C> dependency = handle.dependency();
    if (dependency.aggregator().isEmpty() && dependency.keyOrdering().isEmpty()) {
      return typed(records);
    }
    return new InterruptibleIterator<>(context, sorted(combined(records)));
  }

  private Records records(TaskBlocks input) {
    Serializer serializer = handle.dependency().serializer();
    ChunkedStreams streams;
    if (handle instanceof FramedHandle<?, ?, ?> framed) {
      int fields = framed.rowFields();
      FrameReader frames =
          new FrameReader(
              input,
              new Decompressor(shared.codec(), fields),
              FrameCipher.of(shared.env(), context));
      if (framed.format() == RecordFormat.ROWS) {
        return new Rows(input, frames, fields, context, metrics);
      }
      streams = new FrameStreams(frames, framed.format() == RecordFormat.RELOCATABLE);
    } else {
      streams = new SparkFormatStreams(input, shared.env().serializerManager());
    }
    return new DeserializedRecords(input, streams, serializer.newInstance(), context, metrics);
  }

  private Iterator<Product2<K, C>> combined(Records records) {
    if (handle.dependency().aggregator().isEmpty()) {
      return typed(records);
    }
    Aggregator<K, ?, C> aggregator = handle.dependency().aggregator().get();
    return typed(
        handle.dependency().mapSideCombine()
            ? aggregator.combineCombinersByKey(typed(records), context)
            : aggregator.combineValuesByKey(typed(records), context));
  }

  private Iterator<Product2<K, C>> sorted(Iterator<Product2<K, C>> records) {
    ShuffleDependency<K, ?, C> dependency = handle.dependency();
    if (dependency.keyOrdering().isEmpty()) {
      return records;
    }
    // An aggregator's output is charged to the task until all of it has been read.
    Iterator<Product2<K, C>> input =
        dependency.aggregator().isEmpty()
            ? typed(new Presorted(typed(records), keyOrder(), context.taskMemoryManager()))
            : records;
    return SparkVersions.<K, C>sorter(context, dependency.keyOrdering(), dependency.serializer())
        .insertAllAndUpdateMetrics(input);
  }

  @SuppressWarnings("unchecked")
  private Comparator<@Nullable Object> keyOrder() {
    return (Comparator<@Nullable Object>) handle.dependency().keyOrdering().get();
  }

  /** Serializers are untyped, and Java does not see that Scala's iterators are covariant. */
  @SuppressWarnings("unchecked")
  private static <A, B> Iterator<Product2<A, B>> typed(Iterator<? extends Product2<?, ?>> records) {
    return (Iterator<Product2<A, B>>) records;
  }
}
