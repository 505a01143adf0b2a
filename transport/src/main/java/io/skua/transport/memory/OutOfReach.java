package io.skua.transport.memory;

import java.io.IOException;

/**
 * One GPU buffer cannot be moved directly. Nothing was moved, and the link is as good as it was.
 */
public final class OutOfReach extends IOException {
  private static final long serialVersionUID = 1L;

  public OutOfReach(String message) {
    super(message);
  }
}
