package io.skua.hadoop;

import io.skua.hadoop.config.SkuaConf;
import io.skua.hadoop.provider.Provider;
import io.skua.transport.ucx.HostLimits;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The NodeManager's {@code mapreduce_shuffle} service. It is Hadoop's own, which goes on serving
 * HTTP, with Skua's server beside it. Only a service of that name is given the jobs' tokens.
 */
public final class SkuaShuffleHandler extends ShuffleHandler {
  private static final Logger SKUA_LOG = LoggerFactory.getLogger(SkuaShuffleHandler.class);

  private volatile @Nullable Provider provider;

  /** Called by the NodeManager. */
  public SkuaShuffleHandler() {}

  @Override
  protected void serviceInit(Configuration conf) throws Exception {
    // A bad value stops the NodeManager here, before it has taken any work.
    SkuaConf.ofNodeManager(conf);
    SkuaConf.warnings(conf).forEach(SKUA_LOG::warn);
    super.serviceInit(conf);
  }

  @Override
  protected void serviceStart() throws Exception {
    super.serviceStart();
    SkuaConf conf = SkuaConf.ofNodeManager(getConfig());
    if (conf.stockOnly().isPresent()) {
      SKUA_LOG.warn("Skua leaves every shuffle to Hadoop. Reason: {}.", conf.stockOnly().get());
      return;
    }
    conf.idleRdma(HostLimits.listRdmaDevices()).ifPresent(SKUA_LOG::warn);
    try {
      Provider started =
          new Provider(
              conf,
              new Provider.Hadoop(
                  getConfig(),
                  secretManager,
                  userRsrc,
                  getAuxiliaryLocalPathHandler(),
                  allChannels));
      provider = started;
      SKUA_LOG.info("Skua serves map outputs on port {}.", started.port());
    } catch (IOException e) {
      SKUA_LOG.warn(
          "Skua {}. Reducers will fetch from this host by stock. Change {}port, or check yarn.nodemanager.bind-host.",
          e.getMessage(),
          SkuaConf.PREFIX);
    } catch (LinkageError e) {
      SKUA_LOG.warn(
          "Skua needs Hadoop 3.4 or 3.5. Reducers will fetch from this host by stock.", e);
    }
  }

  @Override
  public void stopApplication(ApplicationTerminationContext context) {
    super.stopApplication(context);
    ApplicationId id = context.getApplicationId();
    Provider running = provider;
    if (running != null) {
      running.jobEnded(new JobID(Long.toString(id.getClusterTimestamp()), id.getId()));
    }
  }

  @Override
  protected void serviceStop() throws Exception {
    Provider running = provider;
    if (running != null) {
      running.close();
    }
    super.serviceStop();
  }

  @Nullable Provider provider() {
    return provider;
  }
}
