package io.skua.it.harness;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageIO;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/** Headless Chromium, in an application's sandbox, with its files in the given folder. */
public record Browser(Sandbox sandbox, Path folder) {
  /** Skips the calling test where there can be none. */
  public static void assumeAvailable() {
    Sandbox.assumeAvailable();
    Command.assumeOnPath("chromium");
  }

  /** The page as it stands once its scripts have run. */
  public Document open(String url) throws IOException, InterruptedException {
    return Jsoup.parse(run("--dump-dom", url));
  }

  public BufferedImage screenshot(String url) throws IOException, InterruptedException {
    Path file = folder.resolve("screenshot.png");
    run("--screenshot=" + file, url);
    return ImageIO.read(file.toFile());
  }

  private String run(String action, String url) throws IOException, InterruptedException {
    Path home = Files.createTempDirectory(folder, "home");
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "HOME=" + home,
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-sync",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-first-run",
                "--window-size=1400,1000",
                "--user-data-dir=" + home,
                action,
                url));
    // Chromium refuses to run its own sandbox as root.
    if (sandbox.run("id", "-u").strip().equals("0")) {
      command.add("--no-sandbox");
    }
    return sandbox.run(command.toArray(String[]::new));
  }
}
