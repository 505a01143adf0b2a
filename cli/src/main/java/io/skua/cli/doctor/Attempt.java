package io.skua.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.skua.cli.Child;
import io.skua.transport.config.TransferPath;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A transfer between two new processes on this host, so that nothing UCX does ends the doctor. */
record Attempt(UcxFindings ucx, Transfer transfer) {
  private static final ObjectMapper JSON = new ObjectMapper();

  static Attempt make(Map<String, String> settings, Map<String, String> environment)
      throws IOException, InterruptedException {
    String key = UUID.randomUUID().toString();
    long limitSeconds = 8 * Station.parse(settings).transport().timeout().toSeconds() + 60;
    Process owner = start(environment, limitSeconds);
    Process reader = start(environment, limitSeconds);
    try {
      int port = Integer.parseInt(ask(owner, new StationMain.Orders(settings, key, 0)));
      return JSON.readValue(
          ask(reader, new StationMain.Orders(settings, key, port)), Attempt.class);
    } catch (IOException e) {
      String reason = "a test process ended early: " + e.getMessage();
      return new Attempt(
          UcxFindings.absent(reason), new Transfer(TransferPath.STOCK.label(), reason, 0));
    } finally {
      Child.stop(reader);
      Child.stop(owner);
    }
  }

  private static Process start(Map<String, String> environment, long limitSeconds)
      throws IOException {
    ProcessBuilder command =
        Child.command(
                StationMain.class,
                "-XX:TieredStopAtLevel=1",
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash")
            .redirectError(Redirect.DISCARD);
    command.environment().putAll(environment);
    Process process = command.start();
    CompletableFuture.delayedExecutor(limitSeconds, TimeUnit.SECONDS)
        .execute(process::destroyForcibly);
    return process;
  }

  private static String ask(Process process, StationMain.Orders orders)
      throws IOException, InterruptedException {
    Writer input = process.outputWriter(UTF_8);
    input.write(JSON.writeValueAsString(orders) + "\n");
    input.flush();
    Optional<String> answer = Child.nextAnswer(process, Child.MARKER);
    if (answer.isEmpty()) {
      throw new IOException("its status was " + process.waitFor());
    }
    return answer.get();
  }
}
