package io.skua.spark.compat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.ShuffleDependency;

/**
 * Tells from the call stack whether a shuffle is being made for code that may read its blocks by
 * itself, as Delta's optimized write does, and not through the shuffle manager.
 *
 * <p>Such code has to get hold of the shuffle's dependency, so its class file names that type. A
 * package says nothing, since libraries put their classes in Spark's. Nor does a place on the
 * stack, since ordinary queries run beneath any library. What counts is who is handed the shuffle:
 * the callers of the classes that make it, up to the next of Spark's.
 */
public final class ForeignCode {
  private static final String SPARK = "org.apache.spark.";

  /** They make a shuffle on demand, and hand it to their caller. */
  private static final Set<String> MAKERS =
      Set.of(
          SPARK + "ShuffleDependency",
          SPARK + "rdd.RDD",
          SPARK + "rdd.ShuffledRDD",
          SPARK + "rdd.CoGroupedRDD",
          SPARK + "rdd.SubtractedRDD",
          SPARK + "sql.execution.SparkPlan",
          SPARK + "sql.execution.CollectLimitExec",
          SPARK + "sql.execution.CollectTailExec",
          SPARK + "sql.execution.TakeOrderedAndProjectExec",
          SPARK + "sql.execution.exchange.ShuffleExchangeExec",
          SPARK + "sql.execution.exchange.ShuffleExchangeLike");

  /** They run what they are handed, which then reads through the manager. */
  private static final Set<String> RUNNERS =
      Set.of(
          SPARK + "SparkContext",
          SPARK + "scheduler.DAGScheduler",
          SPARK + "sql.execution.SQLExecution",
          SPARK + "sql.execution.adaptive.ShuffleQueryStageExec");

  /** Lazy values, scopes and collections, which lie between the makers' own frames. */
  private static final List<String> GLUE =
      List.of("java.", "jdk.", "scala.", SPARK + "util.", SPARK + "rdd.RDDOperationScope");

  private static final List<String> DEPENDENCY_TYPES =
      List.of(
          "org/apache/spark/ShuffleDependency", "org/apache/spark/sql/execution/ShuffledRowRDD");

  private static final ClassValue<Boolean> NAMES_A_DEPENDENCY =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return namesADependency(type);
        }
      };

  private ForeignCode() {}

  /** The name of the class that takes the dependency which this thread is constructing, if any. */
  public static Optional<String> takingThisShuffle() {
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(frames -> taker(frames.map(StackFrame::getDeclaringClass)));
  }

  private static Optional<String> taker(Stream<Class<?>> callers) {
    boolean handedOver = false;
    Iterator<Class<?>> stack =
        callers
            .dropWhile(type -> type != ShuffleDependency.class)
            .filter(type -> GLUE.stream().noneMatch(type.getName()::startsWith))
            .iterator();
    while (stack.hasNext()) {
      Class<?> type = stack.next();
      // Scala compiles an object and its closures to classes whose names go on after a dollar.
      String outer = type.getName().split("\\$", 2)[0];
      if (RUNNERS.contains(outer) || (handedOver && MAKERS.contains(outer))) {
        break;
      }
      if (!MAKERS.contains(outer)) {
        handedOver = true;
        if (NAMES_A_DEPENDENCY.get(type)) {
          return Optional.of(type.getName());
        }
      }
    }
    return Optional.empty();
  }

  /** A class whose file cannot be read might, and Spark's format suits every reader. */
  private static boolean namesADependency(Class<?> type) {
    try (InputStream file =
        type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return file == null
          || DEPENDENCY_TYPES.stream()
              .anyMatch(new String(file.readAllBytes(), ISO_8859_1)::contains);
    } catch (IOException e) {
      return true;
    }
  }
}
