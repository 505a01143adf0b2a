package io.skua.blocks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** The example of {@code docs/gpu.md}. It takes the memory type. */
final class Example {
  private Example() {}

  public static void main(String[] arguments) throws IOException {
    String type = arguments[0];
    byte[] secret = "shared by the engine's processes".getBytes(UTF_8);
    try (Exchange producer = Exchange.builder(secret).memory(type, 0).open();
        Exchange consumer = Exchange.builder(secret).memory(type, 0).open()) {
      Buffer source = producer.allocate(1 << 20);
      source.write(0, UTF_8.encode("a batch")); // or run kernels on source.address(), and wait
      Block block = producer.publish(source, 0, 7);

      Buffer target = consumer.allocate(1 << 20);
      Route route = consumer.fetch(producer.address(), List.of(block), target, 0);
      ByteBuffer copy = ByteBuffer.allocate(block.length());
      target.read(0, copy);
      System.out.println(UTF_8.decode(copy.flip()) + " came by " + route);

      producer.withdraw(block).toCompletableFuture().join(); // now source may change
    }
  }
}
