package io.skua.blocks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.harness.Jvm;
import io.skua.transport.harness.Node;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** An engine in a process of its own, with blocks in CUDA memory. It has a buffer of any size. */
final class Producer implements AutoCloseable {
  private static final String ANSWER = "answer: ";

  private final Process process = Jvm.of(Producer.class, Map.of()).start();
  private final InetSocketAddress address = Node.loopback((int) answer());
  private boolean killed;

  Producer() throws IOException {}

  static Exchange open() throws IOException {
    return Exchange.builder(new byte[] {1}).memory("cuda", 0).open();
  }

  /** What the buffer of that size holds. */
  static ByteBuffer contents(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  static Buffer fill(Exchange exchange, int size) throws IOException {
    Buffer buffer = exchange.allocate(size);
    buffer.write(0, contents(size));
    return buffer;
  }

  InetSocketAddress address() {
    return address;
  }

  Block publish(int bufferSize, int offset, int length) throws IOException {
    process.outputWriter(UTF_8).write(bufferSize + " " + offset + " " + length + "\n");
    process.outputWriter(UTF_8).flush();
    return new Block(answer(), length);
  }

  private long answer() throws IOException {
    BufferedReader output = process.inputReader(UTF_8);
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith(ANSWER)) {
        return Long.parseLong(line.substring(ANSWER.length()));
      }
      System.err.println("[producer] " + line);
    }
    throw new IOException("the producer has ended");
  }

  void kill() {
    killed = true;
    process.destroyForcibly();
  }

  @Override
  public void close() throws IOException {
    try {
      if (!killed) {
        process.getOutputStream().close();
        assertThat(process.onExit().orTimeout(1, MINUTES).join().exitValue()).isZero();
      }
    } finally {
      process.destroyForcibly();
    }
  }

  public static void main(String[] arguments) throws IOException {
    try (Exchange exchange = open()) {
      System.out.println(ANSWER + exchange.address().getPort());
      Map<Integer, Buffer> buffers = new HashMap<>();
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        String[] words = line.split(" ", -1);
        int size = Integer.parseInt(words[0]);
        if (!buffers.containsKey(size)) {
          buffers.put(size, fill(exchange, size));
        }
        Block block =
            exchange.publish(
                buffers.get(size), Integer.parseInt(words[1]), Integer.parseInt(words[2]));
        System.out.println(ANSWER + block.id());
      }
    }
  }
}
