package io.skua.spark;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;

/** Collects Skua's warnings and errors until it is closed. */
public final class Log extends AbstractAppender implements AutoCloseable {
  private final Logger root = (Logger) LogManager.getRootLogger();
  private final List<String> lines = new CopyOnWriteArrayList<>();

  public Log() {
    super("test", null, null, true, Property.EMPTY_ARRAY);
    start();
    root.addAppender(this);
  }

  public List<String> lines() {
    return lines;
  }

  @Override
  public void append(LogEvent event) {
    if (event.getLoggerName().startsWith("io.skua.")) {
      lines.add(event.getMessage().getFormattedMessage());
    }
  }

  @Override
  public void close() {
    root.removeAppender(this);
  }
}
