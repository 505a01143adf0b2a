package io.skua.cli.yarn;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.ContainerExecutor;
import org.apache.hadoop.yarn.server.nodemanager.DefaultContainerExecutor;
import org.apache.hadoop.yarn.server.nodemanager.executor.DeletionAsUserContext;

/**
 * Keeps the containers' logs, though their NodeManager believes that it deletes them at once. One
 * that still has logs to delete waits 10 s or more for that when it stops.
 */
public final class LogKeeper extends DefaultContainerExecutor {
  static void install(Configuration node) {
    node.setInt(YarnConfiguration.NM_LOG_RETAIN_SECONDS, 0);
    node.setClass(
        YarnConfiguration.NM_CONTAINER_EXECUTOR, LogKeeper.class, ContainerExecutor.class);
  }

  @Override
  public void deleteAsUser(DeletionAsUserContext context) throws IOException, InterruptedException {
    Path logs = new Path(getConf().get(YarnConfiguration.NM_LOG_DIRS));
    List<Path> folders = context.getBasedirs();
    if (folders == null || folders.stream().map(Path::getParent).noneMatch(logs::equals)) {
      super.deleteAsUser(context);
    }
  }
}
