<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.skua</groupId>
  <artifactId>skua-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <name>Skua</name>
  <description>A UCX shuffle transport with a TCP fallback</description>

  <modules>
    <module>native</module>
    <module>transport</module>
    <module>shuffle-plugin/spark</module>
    <module>shuffle-plugin/hadoop</module>
    <module>cli/hadoop</module>
    <module>cli</module>
    <module>integration-tests</module>
    <module>integration-tests/spark-suites</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <!-- The plugin is compiled against the oldest Spark that it supports. -->
    <spark.oldest.version>3.5.5</spark.oldest.version>
    <!-- The Spark that the command line and the quick tests run. -->
    <spark.version>4.1.2</spark.version>
    <!-- The oldest and the newest Hadoop that the plugin supports. It is compiled against the first. -->
    <hadoop.oldest.version>3.4.3</hadoop.oldest.version>
    <hadoop.newest.version>3.5.0</hadoop.newest.version>
    <hadoop.examples.version>3.4.2</hadoop.examples.version>
    <!-- Most tests end before the optimizing compiler would pay. Under the profile "full", those of
         the transport and of Spark's writer and reader have it, since their hot loops use raw memory. -->
    <test.jit>-XX:TieredStopAtLevel=1</test.jit>
    <hot.loops.jit>${test.jit}</hot.loops.jit>
    <!-- For the JVMs that tests start. They do not repay a concurrent collector either, nor the full
         collections by which the room for classes would grow. -->
    <brief.jvm>${test.jit} -XX:+UseSerialGC -XX:MetaspaceSize=256m</brief.jvm>
    <hadoop.jvm.options>${test.jit} -Xmx1g --add-opens=java.base/java.lang=ALL-UNNAMED</hadoop.jvm.options>
    <hadoop.test.jvm>${maven.multiModuleProjectDirectory}/bin/isolated/bin/java</hadoop.test.jvm>
    <javacpp.version>1.5.14</javacpp.version>
    <netty.version>4.1.141.Final</netty.version>
    <!-- Tests tagged "slow" run under the profile "full". -->
    <excludedGroups>slow</excludedGroups>
    <skua.test.classArchive>false</skua.test.classArchive>
    <!-- Netty returns a future from every write and close, and reports failures to the handler
         instead. Wire messages are records of arrays, and are never compared. -->
    <errorprone.options>-Xep:FutureReturnValueIgnored:OFF -Xep:ArrayRecordComponent:OFF</errorprone.options>
    <!-- What Spark's own launcher opens. -->
    <spark.jvm.options>
      -XX:ReservedCodeCacheSize=256m
      --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.invoke=ALL-UNNAMED
      --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED
      --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
      --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
      --add-opens=java.base/sun.util.calendar=ALL-UNNAMED --add-opens=java.base/sun.security.action=ALL-UNNAMED
    </spark.jvm.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.awaitility</groupId>
        <artifactId>awaitility</artifactId>
        <version>4.3.0</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>org.mockito</groupId>
        <artifactId>mockito-core</artifactId>
        <version>5.20.0</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
        <scope>test</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <proc>none</proc>
            <compilerArgs>
              <!-- Otherwise each concatenation generates classes on first use, in every task's JVM. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
            <environmentVariables>
              <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
              <JAVA_HOME>${java.home}</JAVA_HOME>
            </environmentVariables>
            <systemPropertyVariables>
              <skua.root>${maven.multiModuleProjectDirectory}</skua.root>
              <skua.version>${project.version}</skua.version>
              <skua.test.briefJvm>${brief.jvm}</skua.test.briefJvm>
              <io.netty.leakDetection.level>paranoid</io.netty.leakDetection.level>
            </systemPropertyVariables>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 10m
                jqwik.database = target/jqwik-database
                jqwik.reporting.onlyFailures = true
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <!-- These two run after "package", which is as far as bin/skua builds. -->
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.3.1</version>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.11.2</version>
          <configuration>
            <!-- Only the public surface, which docs/compatibility.md lists. -->
            <sourceFileIncludes>
              <include>io/skua/blocks/*.java</include>
              <include>io/skua/spark/SkuaShuffleManager.java</include>
              <include>io/skua/hadoop/Skua*.java</include>
            </sourceFileIncludes>
            <doclint>all,-missing</doclint>
            <detectOfflineLinks>false</detectOfflineLinks>
            <quiet>true</quiet>
          </configuration>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.5.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>1.28.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The formatter check and the linter on all code, and the type checks on the source. -->
    <profile>
      <id>checks</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <proc combine.self="override"/>
              <showWarnings>true</showWarnings>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.12.10</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs combine.children="append">
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xlint:all</arg>
                    <arg>-Xplugin:ErrorProne ${errorprone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.skua</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne ${errorprone.options} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>full</id>
      <modules>
        <module>integration-tests/hadoop-newest</module>
      </modules>
      <properties>
        <excludedGroups/>
        <hot.loops.jit/>
        <skua.test.classArchive>true</skua.test.classArchive>
      </properties>
    </profile>
  </profiles>
</project>
