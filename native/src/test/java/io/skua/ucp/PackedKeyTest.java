package io.skua.ucp;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class PackedKeyTest {
  /** Domains 1, 3 and 4, whose own keys are aa, bbbb and nothing, and then a tail. */
  private static final byte[] KEY = bytes("1a00000000000000 00 01aa 02bbbb 00 ff");

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  @ParameterizedTest
  @CsvSource({
    "0x05, 1a00000000000000 00 01aa 02bbbb 00 ff",
    "0x02, 1800000000000000 00 02bbbb 00 ff",
    "0x08, 1200000000000000 00 01aa 00 ff",
    "0x1a, 0000000000000000 00 ff"
  })
  void domainsLeaveWithTheirOwnKeysAndTheRestStays(long domains, String expected) {
    assertThat(PackedKey.without(KEY, domains)).isEqualTo(bytes(expected));
  }
}
