<?xml version="1.0"?>
<!-- What a NodeManager's yarn-site.xml needs for Skua. -->
<configuration>
  <property>
    <name>yarn.nodemanager.aux-services</name>
    <value>mapreduce_shuffle</value>
  </property>

  <!-- It takes the place of Hadoop's ShuffleHandler, and serves other jobs as that does. -->
  <property>
    <name>yarn.nodemanager.aux-services.mapreduce_shuffle.class</name>
    <value>io.skua.hadoop.SkuaShuffleHandler</value>
  </property>

  <!--
    While this is false, Skua uses TCP. Turning it on allows UCX, whose peers can read and write
    this NodeManager's memory, and so every job's token. Do that only if you trust every job, and
    every host on the RDMA network.
  -->
  <property>
    <name>mapreduce.shuffle.skua.trustedFabric</name>
    <value>false</value>
  </property>
</configuration>
