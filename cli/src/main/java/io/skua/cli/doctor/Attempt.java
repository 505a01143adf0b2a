package io.skua.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.skua.spark.config.SkuaConf;
import io.skua.transport.config.TransferPath;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;

/** A transfer between two new processes on this host, so that nothing UCX does ends the doctor. */
record Attempt(UcxFindings ucx, Transfer transfer) {
  /** What a process is told, on its standard input. The owner's port is 0 for the owner itself. */
  record Orders(Map<String, String> settings, String key, int ownerPort) {}

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final String ANSWER = "skua-answer ";

  static SkuaConf parse(Map<String, String> settings) {
    return SkuaConf.read(sparkConf(settings));
  }

  static SparkConf sparkConf(Map<String, String> settings) {
    SparkConf conf = new SparkConf(false);
    settings.forEach(conf::set);
    return conf;
  }

  static Attempt make(Map<String, String> settings, Map<String, String> environment)
      throws IOException, InterruptedException {
    String key = UUID.randomUUID().toString();
    long limitSeconds = 8 * parse(settings).transport().timeout().toSeconds() + 60;
    Process owner = start(environment, limitSeconds);
    Process reader = start(environment, limitSeconds);
    try {
      int port = Integer.parseInt(ask(owner, new Orders(settings, key, 0)));
      return JSON.readValue(ask(reader, new Orders(settings, key, port)), Attempt.class);
    } catch (IOException e) {
      String reason = "a test process ended early: " + e.getMessage();
      return new Attempt(
          UcxFindings.absent(reason), new Transfer(TransferPath.STOCK.label(), reason, 0));
    } finally {
      for (Process process : List.of(reader, owner)) {
        process.getOutputStream().close();
        if (!process.waitFor(10, TimeUnit.SECONDS)) {
          process.destroyForcibly();
        }
      }
    }
  }

  private static Process start(Map<String, String> environment, long limitSeconds)
      throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash",
                "-cp",
                System.getProperty("java.class.path"),
                Attempt.class.getName())
            .redirectError(Redirect.DISCARD);
    command.environment().putAll(environment);
    Process process = command.start();
    CompletableFuture.delayedExecutor(limitSeconds, TimeUnit.SECONDS)
        .execute(process::destroyForcibly);
    return process;
  }

  private static String ask(Process process, Orders orders)
      throws IOException, InterruptedException {
    Writer input = process.outputWriter(UTF_8);
    input.write(JSON.writeValueAsString(orders) + "\n");
    input.flush();
    BufferedReader output = process.inputReader(UTF_8);
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith(ANSWER)) {
        return line.substring(ANSWER.length());
      }
    }
    throw new IOException("its status was " + process.waitFor());
  }

  /** Runs in each of the two processes, until its input ends. */
  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    String line = input.readLine();
    if (line == null) {
      return;
    }
    Orders orders = JSON.readValue(line, Orders.class);
    try (Station station = new Station(parse(orders.settings()), orders.key())) {
      Object answer =
          orders.ownerPort() == 0
              ? station.listen(LOOPBACK.getHostAddress())
              : new Attempt(
                  station.ucx(),
                  station.readFrom(new InetSocketAddress(LOOPBACK, orders.ownerPort())));
      System.out.write((ANSWER + JSON.writeValueAsString(answer) + "\n").getBytes(UTF_8));
      System.out.flush();
      input.transferTo(Writer.nullWriter());
    }
  }
}
