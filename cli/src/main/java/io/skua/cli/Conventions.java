package io.skua.cli;

import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** How every command reads its arguments and reports what went wrong. */
public final class Conventions {
  private Conventions() {}

  /** Wraps a picocli command. */
  public static CommandLine commandLine(Object command) {
    return new CommandLine(command)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(Conventions::reportMistake)
        .setExecutionExceptionHandler(Conventions::reportFailure);
  }

  private static int reportMistake(ParameterException mistake, String[] args) {
    CommandLine command = mistake.getCommandLine();
    PrintWriter err = command.getErr();
    err.println("skua: " + mistake.getMessage());
    UnmatchedArgumentException.printSuggestions(mistake, err);
    err.println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return ExitCode.USAGE;
  }

  private static int reportFailure(Exception failure, CommandLine command, ParseResult parsed)
      throws Exception {
    if (failure instanceof CommandFailure) {
      command.getErr().println("skua: " + failure.getMessage());
    } else if (failure instanceof IOException) {
      // Its message is often just a path, and its class says what went wrong there.
      command.getErr().println("skua: " + failure);
    } else {
      throw failure;
    }
    return ExitCode.SOFTWARE;
  }
}
