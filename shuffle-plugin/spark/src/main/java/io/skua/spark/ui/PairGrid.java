package io.skua.spark.ui;

import static java.util.stream.Collectors.joining;

import io.skua.spark.monitor.Overview.Executor;
import io.skua.spark.monitor.Report;
import io.skua.transport.config.TransferPath;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * The path between each pair of executors. In a large cluster a row or column stands for a band of
 * executors, and a cell has the colour of its slowest pair, so that one bad pair still shows.
 */
final class PairGrid {
  static final int MAX_BANDS = 40;

  private static final int LEFT = 170;
  private static final int SIDE = 480;
  private static final int MAX_CELL = 40;
  private static final int MAX_LABEL_CHARACTERS = 26;

  private final List<List<Executor>> bands;
  private final Map<String, Integer> bandOf = new HashMap<>();
  private final int cell;

  private PairGrid(List<Executor> executors) {
    int perBand = Math.max(1, (executors.size() + MAX_BANDS - 1) / MAX_BANDS);
    bands = new ArrayList<>();
    for (int i = 0; i < executors.size(); i++) {
      if (i % perBand == 0) {
        bands.add(executors.subList(i, Math.min(executors.size(), i + perBand)));
      }
      bandOf.put(executors.get(i).id(), i / perBand);
    }
    cell = Math.min(MAX_CELL, SIDE / Math.max(1, bands.size()));
  }

  /** Rows and columns are in the given order. */
  static Html of(List<Executor> executors) {
    PairGrid grid = new PairGrid(executors);
    int side = grid.cell * grid.bands.size();
    return Html.of(
        """
        <svg id="skua-pairs" role="img" aria-label="The path between each pair of executors"
             viewBox="0 0 %1$d %2$d" width="%1$d" style="max-width:100%%" font-size="11" fill="currentColor">
          <rect x="%3$d" width="%2$d" height="%2$d" opacity="0.06"/>%4$s
        </svg>""",
        LEFT + side,
        side,
        LEFT,
        Html.all(IntStream.range(0, grid.bands.size()).mapToObj(grid::row)));
  }

  private Html row(int row) {
    Map<Integer, Map<TransferPath, Integer>> pairs = new HashMap<>();
    for (Executor reader : bands.get(row)) {
      for (Report.Route route : reader.routes()) {
        for (String peer : route.peers()) {
          Integer column = bandOf.get(peer);
          if (column != null) {
            pairs
                .computeIfAbsent(column, any -> new EnumMap<>(TransferPath.class))
                .merge(route.path(), 1, Integer::sum);
          }
        }
      }
    }
    return Html.of(
        "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s<title>%s</title></text>%s",
        LEFT - 6,
        row * cell + cell / 2 + 4,
        StringUtils.abbreviate(name(row), MAX_LABEL_CHARACTERS),
        name(row),
        Html.all(pairs.entrySet().stream().map(one -> cell(row, one.getKey(), one.getValue()))));
  }

  private Html cell(int row, int column, Map<TransferPath, Integer> pairs) {
    TransferPath slowest = Collections.max(pairs.keySet());
    return Html.of(
        "<rect class=\"skua-%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\">"
            + "<title>%s from %s: %s</title></rect>",
        slowest.label(),
        LEFT + column * cell,
        row * cell,
        cell - 1,
        cell - 1,
        Palette.of(slowest),
        name(row),
        name(column),
        pairs.entrySet().stream()
            .map(one -> one.getValue() + " by " + one.getKey().label())
            .collect(joining(", ")));
  }

  private String name(int band) {
    List<Executor> members = bands.get(band);
    Executor first = members.get(0);
    String more = members.size() == 1 ? "" : " +" + (members.size() - 1);
    return first.id() + more + " (" + first.host() + ")";
  }
}
