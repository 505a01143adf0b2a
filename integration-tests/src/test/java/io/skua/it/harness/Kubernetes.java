package io.skua.it.harness;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The cluster of {@code bin/one-node-kubernetes}, in an application's sandbox. */
public final class Kubernetes {
  private static final String FOLDER = "kubernetes";
  private static final String NODE = "10.88.0.1";

  private Kubernetes() {}

  /** Submits with {@code conf/kubernetes.conf}, whose paths the pods mount from the host. */
  public static Submission runs(Submission submission) throws IOException, InterruptedException {
    assumeTrue(Sandbox.asItsRoot().isEmpty(), "A kubelet needs root");
    for (String program : List.of("containerd", "runc", "busybox", "openssl")) {
      Command.assumeOnPath(program, "/usr/sbin");
    }
    Path java = Path.of(Build.property("java.home"));
    List<Path> folders =
        new ArrayList<>(
            List.of(
                Path.of("/usr"), java, Build.file("integration-tests/target"), CondaForge.cache()));
    try (Stream<Path> settings = Files.list(Path.of("/etc"))) {
      settings
          .filter(one -> one.getFileName().toString().startsWith("java-"))
          .forEach(folders::add);
    }
    folders.forEach(
        folder -> mount(submission, "host" + folders.indexOf(folder), folder, folder.toString()));
    mount(submission, "skua", Build.pluginJar().getParent(), "/opt/skua/jars");
    String script = Build.file("bin/one-node-kubernetes").toString();
    return submission
        .with(
            Service.program(
                FOLDER,
                "Kubernetes is ready",
                List.of(script, CondaForge.kubernetes().toString(), FOLDER)))
        .propertiesFile(Build.file("conf/kubernetes.conf"))
        .withoutClassArchive()
        .conf("spark.master", "k8s://https://" + NODE + ":6443")
        .conf("spark.driver.host", NODE)
        .conf("spark.driver.extraClassPath", Build.pluginJar())
        .conf("spark.executor.extraClassPath", "/opt/skua/jars/" + Build.pluginJar().getFileName())
        .conf("spark.executor.extraJavaOptions", Build.briefJvm())
        .conf("spark.executorEnv.JAVA_HOME", java)
        .conf("spark.executorEnv.SPARK_HOME", submission.sparkHome())
        .conf("spark.kubernetes.authenticate.oauthToken", "skua-test")
        .conf("spark.kubernetes.trust.certificates", true)
        .conf("spark.kubernetes.container.image", "spark")
        .conf("spark.kubernetes.container.image.pullPolicy", "Never")
        .conf("spark.kubernetes.executor.request.cores", "100m")
        .conf("spark.kubernetes.executor.podTemplateFile", Build.file("conf/executor-pod.yaml"));
  }

  private static void mount(Submission submission, String name, Path folder, String at) {
    String volume = "spark.kubernetes.executor.volumes.hostPath." + name;
    submission.conf(volume + ".options.path", folder).conf(volume + ".mount.path", at);
  }

  public static String kubectl(Application application, String... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                CondaForge.kubernetes().resolve("kubectl").toString(),
                "--kubeconfig",
                FOLDER + "/kubeconfig",
                "--cache-dir",
                FOLDER));
    command.addAll(List.of(arguments));
    return application.sandbox().run(command.toArray(String[]::new));
  }

  /** Killed, it would leave its control groups behind. */
  public static void stop(Application application) throws IOException {
    Path folder = application.folder().resolve(FOLDER);
    Files.deleteIfExists(folder.resolve("ready"));
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("stopped")));
  }
}
