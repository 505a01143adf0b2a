package io.skua.hadoop.provider;

import io.skua.hadoop.config.HadoopSettings;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapTask;
import org.apache.hadoop.mapred.SpillRecord;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.thirdparty.com.google.common.cache.Cache;
import org.apache.hadoop.thirdparty.com.google.common.cache.CacheBuilder;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.AuxiliaryLocalPathHandler;

/** Finds map outputs on a NodeManager's disks, and caches their indexes. Any thread may call it. */
final class Indexes {
  /** Where a map's output is, and where each reducer's segment is in it. */
  record Output(File data, SpillRecord index) {}

  /** A job writes its own indexes, so it could make the NodeManager allocate any amount. */
  private static final int MAX_REDUCERS = 1_000_000;

  /** Roughly what an entry's objects and path take. */
  private static final int ENTRY_BYTES = 512;

  private final JobConf conf;
  private final AuxiliaryLocalPathHandler disks;
  private final Cache<TaskAttemptID, Output> cache;

  Indexes(Configuration conf, AuxiliaryLocalPathHandler disks) {
    this.conf = new JobConf(conf);
    this.disks = disks;
    cache =
        CacheBuilder.newBuilder()
            .maximumWeight((long) HadoopSettings.indexCacheMib(conf) << 20)
            .<TaskAttemptID, Output>weigher(
                (map, output) ->
                    ENTRY_BYTES + output.index().size() * MapTask.MAP_OUTPUT_INDEX_RECORD_LENGTH)
            .build();
  }

  Output find(TaskAttemptID map, String user) throws IOException {
    try {
      return cache.get(map, () -> load(map, user));
    } catch (ExecutionException e) {
      throw new IOException("cannot read the index of " + map + ": " + e.getCause(), e);
    }
  }

  private Output load(TaskAttemptID map, String user) throws IOException {
    JobID job = map.getJobID();
    ApplicationId application =
        ApplicationId.newInstance(Long.parseLong(job.getJtIdentifier()), job.getId());
    String name = "usercache/" + user + "/appcache/" + application + "/output/" + map + "/file.out";
    Path index = disks.getLocalPathForRead(name + ".index");
    long reducers = file(index).length() / MapTask.MAP_OUTPUT_INDEX_RECORD_LENGTH;
    if (!file(index).isFile() || reducers > MAX_REDUCERS) {
      throw new IOException("it is not a plain file for at most " + MAX_REDUCERS + " reducers");
    }
    return new Output(
        file(disks.getLocalPathForRead(name)), new SpillRecord(index, conf, new CRC32(), user));
  }

  private static File file(Path path) {
    return new File(path.toUri().getPath());
  }

  /** By its text, since Hadoop has two classes of id that are never equal. */
  void forget(JobID job) {
    String id = job.toString();
    cache.asMap().keySet().removeIf(map -> map.getJobID().toString().equals(id));
  }
}
