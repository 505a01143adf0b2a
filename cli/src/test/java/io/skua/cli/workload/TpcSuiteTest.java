package io.skua.cli.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class TpcSuiteTest {
  @ParameterizedTest
  @CsvSource({
    "tpch, nation, 25",
    "tpch, supplier, 10000",
    "tpcds, store, 12",
    "tpcds, item, 18000"
  })
  void thePartsOfATableAddUpToTheSpecifiedRows(String name, String table, int specified) {
    TpcSuite suite = name.equals("tpch") ? new TpcH() : new TpcDs();
    int columns = suite.schema(table).size();

    List<List<String>> rows =
        IntStream.rangeClosed(1, 4).boxed().flatMap(part -> suite.rows(table, 1, part, 4)).toList();

    assertThat(rows).hasSize(specified).allMatch(row -> row.size() == columns);
    assertThat(rows.stream().map(row -> row.get(0)).distinct()).hasSize(specified);
  }
}
