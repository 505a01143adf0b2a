package io.skua.ucp;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The native files that the jar holds for this platform. */
final class Payload {
  private static final String PLATFORM =
      (System.getProperty("os.name") + "-" + System.getProperty("os.arch"))
          .toLowerCase(Locale.ROOT);

  private Payload() {}

  static boolean has(String name) {
    return Payload.class.getResource(PLATFORM + "/" + name) != null;
  }

  static InputStream open(String name) throws IOException {
    InputStream in = Payload.class.getResourceAsStream(PLATFORM + "/" + name);
    if (in == null) {
      throw new IOException("this jar has no build of it for " + PLATFORM);
    }
    return in;
  }

  /** Nobody else can write to it, so processes that start at once never meet. */
  static Path newFolder() throws IOException {
    return Files.createTempDirectory("skua").toAbsolutePath();
  }

  static void unpack(String name, Path file) throws IOException {
    try (InputStream in = open(name)) {
      Files.copy(in, file);
    }
  }
}
