// Generated from the server's Go types. Do not edit.

/** ProcessExitedNotification is how a process ended, with the output that was not streamed. */
export type ProcessExitedNotification = {
  processHandle: string;
  /** `exitCode` is 128 plus the signal for a command that was killed. */
  exitCode: number;
  stdout: string;
  stderr: string;
  stdoutCapReached: boolean;
  stderrCapReached: boolean;
  /** `outputDrainTimedOut` is always false: all that the process wrote before its end is delivered. */
  outputDrainTimedOut: boolean;
};
