package io.skua.transport.peer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.config.TransferPath;
import io.skua.transport.link.Arrival;
import io.skua.transport.link.Ask;
import io.skua.transport.link.Link;
import io.skua.transport.memory.Region;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ladder, on links that open when the test says so and a clock that it sets. */
final class PeerTest {
  private static final class FakeLink implements Link {
    private final TransferPath path;
    private boolean open = true;

    FakeLink(TransferPath path) {
      this.path = path;
    }

    @Override
    public TransferPath path() {
      return path;
    }

    @Override
    public String detail() {
      return "";
    }

    @Override
    public boolean isOpen() {
      return open;
    }

    @Override
    public CompletableFuture<Arrival> transfer(Ask ask, Region buffer) {
      throw new AssertionError("the ladder moves no bytes itself");
    }

    @Override
    public String explain(Throwable failure) {
      return failure.getMessage();
    }

    @Override
    public void close() {
      open = false;
    }
  }

  private static final class FakeRung implements Dialer {
    private final TransferPath path;
    private CompletableFuture<Link> attempt = completedFuture(null);
    private Consumer<String> late;
    private FakeLink link;

    FakeRung(TransferPath path) {
      this.path = path;
    }

    @Override
    public CompletableFuture<Link> open(Link lowest, Consumer<String> alarm) {
      assertThat(attempt).as("the attempt before").isDone();
      late = alarm;
      attempt = new CompletableFuture<>();
      return attempt;
    }
  }

  private final FakeRung ucx = new FakeRung(TransferPath.RDMA);
  private final FakeRung tcp = new FakeRung(TransferPath.TCP);
  private final Queue<Runnable> loop = new ArrayDeque<>();
  private final Counters counters = new Counters();
  private long now = -5;
  private Peer peer = needing(0);

  private Peer needing(int rungs) {
    PathLog log = new PathLog("peer", counters, new HashSet<>());
    return new Peer(List.of(ucx, tcp), rungs, () -> now, loop::add, log);
  }

  /** Each event is a rung and what happens to it, or a number of seconds that pass. */
  private void play(String events) {
    choose();
    for (String event : events.isBlank() ? new String[0] : events.split("; ", -1)) {
      String[] words = event.split(" ", -1);
      FakeRung rung = words[0].equals("ucx") ? ucx : tcp;
      switch (words[1]) {
        case "s" -> now += (long) (1e9 * Double.parseDouble(words[0]));
        case "opens" -> {
          rung.link = new FakeLink(rung.path);
          assertThat(rung.attempt.complete(rung.link)).as("was being opened: %s", event).isTrue();
        }
        case "refused" ->
            assertThat(rung.attempt.completeExceptionally(new IOException("refused"))).isTrue();
        case "unfit" -> rung.attempt.completeExceptionally(new Link.RuledOut("unfit"));
        case "late" -> rung.late.accept("late");
        case "delivers" -> peer.delivered(rung.link);
        case "breaks" -> peer.failed(rung.link, new IOException("broke"));
        case "stalls" -> peer.failed(rung.link, new Link.Stalled("stalled"));
        case "closes" -> rung.link.close();
        default -> throw new IllegalArgumentException(event);
      }
      choose();
    }
  }

  private String choose() {
    Peer.Choice choice = peer.choose();
    while (!loop.isEmpty()) {
      loop.remove().run();
    }
    return choice instanceof Peer.Use use
        ? use.link().path().label()
        : choice instanceof Peer.Wait ? "wait" : "stock";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      emptyValue = "",
      textBlock =
          """
          # Events                                                        | Choice | Being opened | Reason
          ''                                                              | wait   | tcp | ''
          tcp late                                                        | stock  | tcp | late
          tcp late; 600 s                                                 | stock  | tcp | late
          tcp late; tcp refused; 1 s                                      | stock  | tcp | refused
          tcp late; tcp opens; ucx opens                                  | rdma   | ''  | ''
          tcp opens                                                       | wait   | ucx | ''
          tcp opens; ucx late                                             | tcp    | ucx | late
          tcp opens; ucx late; ucx opens                                  | rdma   | ''  | ''
          tcp opens; ucx unfit; 600 s                                     | tcp    | ''  | unfit
          tcp opens; ucx unfit; tcp delivers; tcp closes; tcp opens       | wait   | ucx | unfit
          tcp opens; ucx refused; 0.9 s                                   | tcp    | ''  | refused
          tcp opens; ucx refused; 1 s                                     | tcp    | ucx | refused
          tcp opens; ucx refused; 1 s; ucx refused; 1.9 s                 | tcp    | ''  | refused
          tcp opens; ucx refused; 1 s; ucx refused; 2 s                   | tcp    | ucx | refused
          tcp opens; ucx refused; 1 s; ucx opens; ucx breaks; 1 s         | tcp    | ''  | broke
          tcp opens; ucx opens; ucx delivers; ucx breaks                  | wait   | ucx | ''
          tcp opens; ucx opens; ucx delivers; ucx breaks; ucx breaks      | wait   | ucx | ''
          tcp opens; ucx opens; ucx delivers; ucx stalls                  | tcp    | ''  | stalled
          tcp opens; ucx opens; ucx delivers; ucx breaks; ucx opens; ucx breaks | tcp | '' | broke
          tcp opens; ucx opens; ucx delivers; tcp closes; ucx breaks      | wait   | tcp | ''
          tcp opens; ucx opens; 3600 s; tcp closes; ucx closes; tcp opens; ucx opens | rdma | '' | ''
          tcp opens; ucx unfit; tcp closes                                | stock  | ''  | the peer closed the connection
          tcp opens; ucx unfit; tcp delivers; tcp stalls                  | stock  | ''  | stalled
          tcp opens; ucx unfit; tcp delivers; tcp stalls; 1 s             | stock  | tcp | stalled
          """)
  void choosesByWhatHasHappened(String events, String choice, String opening, String reason) {
    play(events);
    assertThat(choose()).isEqualTo(choice);
    assertThat(tcp.attempt.isDone() ? ucx.attempt.isDone() ? "" : "ucx" : "tcp").isEqualTo(opening);
    assertThat(peer.status().reason()).isEqualTo(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "1, tcp refused; 0.5 s, stock",
    "1, tcp refused; 3600 s, wait",
    "1, tcp opens; ucx refused; 3600 s, tcp",
    "2, tcp opens; ucx refused; 3600 s, wait"
  })
  void aRungThatIsNeededIsWaitedForAfterAnOldFailureToo(int rungs, String events, String choice) {
    peer = needing(rungs);
    play(events);
    assertThat(choose()).isEqualTo(choice);
  }

  @Test
  void aLinkThatOpensAtOnceIsUsedAtOnce() {
    Dialer instant = (lowest, late) -> completedFuture(new FakeLink(TransferPath.TCP));
    PathLog log = new PathLog("peer", counters, new HashSet<>());
    assertThat(new Peer(List.of(instant), 0, () -> now, Runnable::run, log).choose())
        .isInstanceOf(Peer.Use.class);
  }

  @Test
  void thePauseDoublesUpToAMinuteAndRealBytesEndThat() {
    Standing standing = Standing.FRESH;
    List<Long> seconds = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      standing = standing.opening(false).failed(0, "no");
      seconds.add(NANOSECONDS.toSeconds(standing.pauseNanos()));
    }
    assertThat(seconds).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 60L, 60L);
    assertThat(standing.opened(0).delivered().failed(0, "no").pauseNanos())
        .isEqualTo(1_000_000_000);
  }

  @Test
  void aWaitingTaskHearsOfTheOutcome() {
    CompletableFuture<Void> change = ((Peer.Wait) peer.choose()).change();
    play("");
    assertThat(change).isNotDone();
    play("tcp late");
    assertThat(change).isDone();
  }

  @Test
  void theAlarmOfAnEarlierAttemptDoesNotEndALaterWait() {
    play("tcp opens; ucx opens; ucx delivers");
    Consumer<String> old = ucx.late;
    play("ucx breaks");
    old.accept("late");
    assertThat(choose()).isEqualTo("wait");
  }

  @Test
  void retryingNowEndsThePauseAndCompletesWithTheAttempt() {
    play("tcp opens; ucx refused");
    CompletableFuture<Void> retried = peer.retryNow();
    assertThat(choose()).isEqualTo("tcp");
    assertThat(retried).isNotDone();
    play("ucx opens");
    assertThat(retried).isDone();
    assertThat(counters.fallbacks().sum()).isOne();
  }
}
