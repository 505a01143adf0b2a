package io.skua.it;

import io.skua.it.harness.Spark;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Shuffles without UCX, on the Spark from Maven. */
class FallbackTest {
  @Nested
  @Tag("slow")
  class NoSuchDevice extends FallbackContract {
    NoSuchDevice() {
      super(Obstacle.NO_SUCH_DEVICE);
    }

    @Override
    Spark spark() throws Exception {
      return Spark.fromMaven();
    }
  }

  @Nested
  @Tag("slow")
  class NoUcx extends FallbackContract {
    NoUcx() {
      super(Obstacle.NO_UCX);
    }

    @Override
    Spark spark() throws Exception {
      return Spark.fromMaven();
    }
  }

  @Nested
  class PortUnreachable extends FallbackContract {
    PortUnreachable() {
      super(Obstacle.PORT_UNREACHABLE);
    }

    @Override
    Spark spark() throws Exception {
      return Spark.fromMaven();
    }
  }
}
