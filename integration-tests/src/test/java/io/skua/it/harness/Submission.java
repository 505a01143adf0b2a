package io.skua.it.harness;

import io.skua.it.app.Checkpoint;
import io.skua.it.app.ShuffleJobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What to hand to {@code spark-submit}: the test application, by default on two one-core executors.
 */
public final class Submission {
  /** The two forms of the test application. */
  public enum Language {
    JAVA,
    PYTHON
  }

  /** Changes the application's surroundings before it starts. */
  public interface Preparation {
    void apply(Sandbox sandbox) throws IOException, InterruptedException;
  }

  /** Under emulation, compiling would be a quarter of the work. Other tests verify the classes. */
  private static final String EMULATED_JVM =
      "-XX:CompileThresholdScaling=4 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

  private final String name;
  private final Spark spark;
  private final Map<String, String> conf = new LinkedHashMap<>();
  private final Map<String, String> environment = new LinkedHashMap<>();
  private final List<Preparation> preparations = new ArrayList<>();
  private final List<String> options = new ArrayList<>();
  private final List<Path> classPath = new ArrayList<>();
  private final List<Service> services = new ArrayList<>();
  private Disturbance disturbance = Disturbance.NONE;
  private boolean overRdma;
  private boolean classArchive = true;
  private Language language = Language.JAVA;
  private String jobs = ".*";
  private Class<?> main = ShuffleJobs.class;
  private int executors;
  private Optional<TwoHosts> hosts = Optional.empty();

  private Submission(String name, Spark spark) {
    this.name = spark.name() + "-" + name;
    this.spark = spark;
    executors(2, 1);
    conf("spark.executor.extraJavaOptions", "-XX:NativeMemoryTracking=summary");
    conf("spark.ui.enabled", false);
    // A retry would hide a failure that the shuffle should have dealt with itself.
    conf("spark.task.maxFailures", 1);
    conf("spark.stage.maxConsecutiveAttempts", 1);
  }

  /** Spark as it comes. The name is that of the run's folder. */
  public static Submission stock(String name, Spark spark) {
    return new Submission(name, spark);
  }

  /** Spark with the one jar and the one setting that a user adds. */
  public static Submission skua(String name, Spark spark) {
    return stock(name, spark)
        .withPluginJar()
        .conf("spark.shuffle.manager", "io.skua.spark.SkuaShuffleManager")
        // So that the first tasks wait for UCX, however busy the machine is.
        .conf("spark.shuffle.skua.timeout", "5min");
  }

  public Submission withPluginJar() {
    if (spark.needsPluginOnClassPath()) {
      classPath.add(Build.pluginJar());
      return this;
    }
    return conf("spark.jars", Build.pluginJar());
  }

  public Submission executors(int count, int slotsEach) {
    executors = count;
    return conf("spark.master", "local-cluster[%d,%d,1024]".formatted(count, slotsEach))
        .conf("spark.executor.instances", count);
  }

  /** Runs with one executor on each host. */
  public Submission on(TwoHosts twoHosts) {
    twoHosts.assumeAvailable();
    hosts = Optional.of(twoHosts);
    conf.putAll(TwoHosts.settings(conf));
    return this;
  }

  /** Runs another class in place of {@link ShuffleJobs}, with the same checkpoints and results. */
  public Submission main(Class<?> main) {
    this.main = main;
    return this;
  }

  public Submission withJar(Path jar) {
    conf.merge("spark.jars", jar.toString(), (earlier, added) -> earlier + "," + added);
    return this;
  }

  /** For jars too large to copy to each executor. They come before Spark's, as a user's do. */
  public Submission withClassPath(Path entry) {
    classPath.add(entry);
    return withoutClassArchive();
  }

  public Submission propertiesFile(Path file) {
    options.addAll(List.of("--properties-file", file.toString()));
    return this;
  }

  public Submission kryo() {
    return conf("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
  }

  public Submission arena(String size) {
    return conf("spark.shuffle.skua.memory", size);
  }

  /** Real clusters have this on. {@code local-cluster} turns it off unless it is set. */
  public Submission readHostLocalDisk(boolean enabled) {
    return conf("spark.shuffle.readHostLocalDisk", enabled);
  }

  public Submission conf(String key, Object value) {
    conf.put(key, value.toString());
    return this;
  }

  /** Sets a variable for the driver, whose workers pass it on to the executors. */
  public Submission env(String key, Object value) {
    environment.put(key, value.toString());
    return this;
  }

  public Submission prepare(Preparation preparation) {
    preparations.add(preparation);
    return this;
  }

  /** Starts a process beside the application, in its sandbox. */
  public Submission with(Service service) {
    Sandbox.assumeAvailable();
    services.add(service);
    return this;
  }

  /** Has the test act while the application waits at a checkpoint. Executors may then change. */
  public Submission at(Checkpoint checkpoint, Disturbance.Action action) {
    disturbance = new Disturbance(checkpoint, action);
    return conf(Checkpoint.SETTING, checkpoint);
  }

  /** Lets Spark try tasks and stages again, as it does by default. */
  public Submission withRetries() {
    return conf("spark.task.maxFailures", 4).conf("spark.stage.maxConsecutiveAttempts", 4);
  }

  /**
   * Gives each of two executors one map of {@code largeBlocks}. With four, an executor may run only
   * one, whose block is small enough to have been fetched whole by {@link Checkpoint#READING}.
   */
  public Submission oneMapEach() {
    return conf(Checkpoint.SESSION_PREFIX + "spark.sql.leafNodeDefaultParallelism", 2);
  }

  /** Runs where there is an RDMA device, which may be in a guest, and so outside the sandbox. */
  public Submission overRdma() {
    overRdma = true;
    return conf("spark.shuffle.skua.trustedFabric", true)
        // An emulated processor takes its time.
        .conf("spark.shuffle.skua.timeout", "2min")
        .env("JDK_JAVA_OPTIONS", EMULATED_JVM)
        .env("UCX_TLS", "rc_verbs,ud_verbs");
  }

  /** For a run whose memory is measured, or that has another JDK. */
  public Submission withoutClassArchive() {
    classArchive = false;
    return this;
  }

  public Submission in(Language language) {
    this.language = language;
    return this;
  }

  /** Runs only the jobs whose names match. */
  public Submission only(String jobPattern) {
    this.jobs = jobPattern;
    return this;
  }

  /** The one that its run will have. */
  Path sparkHome() {
    return RunDirectory.named(name).sparkHome();
  }

  public Spark spark() {
    return spark;
  }

  public Language language() {
    return language;
  }

  /** Runs the application to its end, which must be a good one. */
  public Outcome run() throws IOException, InterruptedException {
    try (Application application = start()) {
      application.runJobs();
      return application.finish();
    }
  }

  public Application start() throws IOException, InterruptedException {
    RunDirectory run = RunDirectory.create(name);
    return start(run, Sandbox.open(run.root()), testApplication(run));
  }

  /** Starts in the sandbox of another application, as a second tenant of its host. */
  public Application startBeside(Application other) throws IOException, InterruptedException {
    RunDirectory run = RunDirectory.create(name);
    return start(run, other.sandbox(), testApplication(run));
  }

  /** Runs a program other than the test application. What it prints is in the driver's log. */
  public Outcome runProgram(String... program) throws IOException, InterruptedException {
    RunDirectory run = RunDirectory.create(name);
    try (Application application = start(run, Sandbox.open(run.root()), List.of(program))) {
      return application.awaitExit();
    }
  }

  /** Runs another main class of the test application's jar. */
  public Outcome runMain(Class<?> main, String... arguments)
      throws IOException, InterruptedException {
    List<String> program =
        new ArrayList<>(List.of("--class", main.getName(), Build.applicationJar().toString()));
    program.addAll(List.of(arguments));
    return runProgram(program.toArray(String[]::new));
  }

  private Application start(RunDirectory run, Sandbox sandbox, List<String> program)
      throws IOException, InterruptedException {
    Application application = new Application(sandbox, run, disturbance, executors, overRdma);
    boolean started = false;
    try {
      spark.linkInto(run.sparkHome());
      for (Preparation preparation : preparations) {
        preparation.apply(sandbox);
      }
      for (Service service : services) {
        Path log = run.root().resolve(service.name() + ".log");
        Process process =
            launch(run, sandbox.enter(run.root(), service.command().apply(spark)), log);
        application.adopt(process);
        service.awaitReady(process, log);
      }
      List<String> command = submitCommand(run, program);
      if (hosts.isPresent()) {
        command.addAll(0, hosts.get().command(run, conf));
      }
      if (overRdma) {
        command.add(0, Build.file("bin/with-rdma").toString());
        command = preparations.isEmpty() ? command : sandbox.enterFiles(run.root(), command);
      } else {
        command = sandbox.enter(run.root(), command);
      }
      application.adopt(launch(run, command, run.driverLog()));
      started = true;
      return application;
    } finally {
      if (!started) {
        application.close();
      }
    }
  }

  private Process launch(RunDirectory run, List<String> command, Path log)
      throws IOException, InterruptedException {
    ProcessBuilder process =
        new ProcessBuilder(command)
            .directory(run.root().toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    setEnvironment(process.environment(), run);
    return process.start();
  }

  private List<String> submitCommand(RunDirectory run, List<String> program) {
    List<String> command = new ArrayList<>(spark.submitCommand(classPath));
    command.addAll(options);
    for (Map<String, String> settings :
        List.of(classPathSettings(), conf, MetricsSink.settings(run.metrics()))) {
      settings.forEach((key, value) -> command.addAll(List.of("--conf", key + "=" + value)));
    }
    command.addAll(program);
    return command;
  }

  private boolean usesClassArchive() {
    return classArchive && ClassArchive.isKeptFor(spark);
  }

  /** A {@link ClassArchive} is ignored unless the class path starts with the jars that made it. */
  private Map<String, String> classPathSettings() {
    List<String> entries = new ArrayList<>();
    if (usesClassArchive()) {
      entries.add(spark.jars());
    }
    classPath.forEach(entry -> entries.add(entry.toString()));
    String joined = String.join(":", entries);
    return entries.isEmpty()
        ? Map.of()
        : Map.of("spark.driver.extraClassPath", joined, "spark.executor.extraClassPath", joined);
  }

  private List<String> testApplication(RunDirectory run) {
    String root = run.root().toString();
    return switch (language) {
      case JAVA ->
          List.of("--class", main.getName(), Build.applicationJar().toString(), root, jobs);
      case PYTHON ->
          List.of(
              Build.file("integration-tests/src/main/python/shuffle_jobs.py").toString(),
              root,
              jobs);
    };
  }

  private void setEnvironment(Map<String, String> variables, RunDirectory run)
      throws IOException, InterruptedException {
    // The developer's own Spark and UCX must not decide what is tested.
    variables.keySet().removeIf(key -> key.matches("(SPARK|HADOOP|UCX)_.*|LD_LIBRARY_PATH"));
    variables.put("JAVA_HOME", Build.property("java.home"));
    variables.put("SPARK_HOME", run.sparkHome().toString());
    variables.put("SPARK_SCALA_VERSION", spark.scalaVersion());
    variables.put("SPARK_LOCAL_IP", "127.0.0.1");
    variables.put("SPARK_LOCAL_DIRS", run.local().toString());
    variables.put(
        "JAVA_TOOL_OPTIONS",
        "%s '-Djava.io.tmpdir=%s' '-Duser.home=%s' %s"
            .formatted(
                Build.briefJvm(),
                run.temp(),
                run.userHome(),
                usesClassArchive() ? ClassArchive.options(spark) : ""));
    variables.putAll(environment);
  }
}
