<?xml version="1.0"?>
<!-- What a job needs for Skua: in mapred-site.xml for all jobs, or as -D options for one. -->
<configuration>
  <property>
    <name>mapreduce.job.reduce.shuffle.consumer.plugin.class</name>
    <value>io.skua.hadoop.SkuaShuffleConsumer</value>
  </property>

  <!--
    While this is false, Skua uses TCP. Turning it on allows UCX, whose peers can read and write the
    reducers' memory. A NodeManager reads this file too: see docs/security.md first.
  -->
  <property>
    <name>mapreduce.shuffle.skua.trustedFabric</name>
    <value>false</value>
  </property>
</configuration>
