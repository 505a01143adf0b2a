package io.skua.spark.ui;

import static org.apache.spark.util.Utils.bytesToString;

import io.skua.spark.monitor.Metric;
import io.skua.spark.monitor.Readings;
import io.skua.spark.monitor.Timeline;
import io.skua.transport.config.TransferPath;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.ui.UIUtils;

/** Bytes by path over time, as stacked bars. */
final class TrafficChart {
  private static final int LEFT = 90;
  private static final int TOP = 10;
  private static final int WIDTH = 480;
  private static final int HEIGHT = 200;
  private static final int MIN_STEPS = 20;

  private TrafficChart() {}

  static Html of(Timeline.View timeline) {
    List<Readings> steps = timeline.steps();
    long most = Math.max(1, steps.stream().mapToLong(TrafficChart::bytes).max().orElse(0));
    int shown = Math.max(MIN_STEPS, steps.size());
    double barWidth = (double) WIDTH / shown;
    List<Html> bars = new ArrayList<>();
    for (int step = 0; step < steps.size(); step++) {
      double y = TOP + HEIGHT;
      for (TransferPath path : TransferPath.values()) {
        long bytes = steps.get(step).get(Metric.fetchedBy(path));
        double height = (double) HEIGHT * bytes / most;
        y -= height;
        if (bytes > 0) {
          bars.add(
              Html.of(
                  "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">"
                      + "<title>%s by %s</title></rect>",
                  LEFT + step * barWidth,
                  y,
                  barWidth * 0.9,
                  height,
                  Palette.of(path),
                  bytesToString(bytes),
                  path.label()));
        }
      }
    }
    return Html.of(
        """
        <svg id="skua-traffic" role="img" aria-label="Bytes by path over time"
             viewBox="0 0 580 235" width="580" style="max-width:100%%" font-size="12" fill="currentColor">
          <path d="M90 10V210H570" fill="none" stroke="currentColor"/>
          <text x="84" y="16" text-anchor="end">%s/s</text>
          <text x="84" y="210" text-anchor="end">0</text>
          <text x="90" y="228">%s</text>
          <text x="570" y="228" text-anchor="end">%s</text>
          %s
        </svg>""",
        bytesToString((long) (most * 1000.0 / timeline.stepMillis())),
        UIUtils.formatDate(timeline.startMillis()),
        UIUtils.formatDate(timeline.startMillis() + shown * timeline.stepMillis()),
        Html.all(bars.stream()));
  }

  private static long bytes(Readings step) {
    return Stream.of(TransferPath.values()).map(Metric::fetchedBy).mapToLong(step::get).sum();
  }
}
