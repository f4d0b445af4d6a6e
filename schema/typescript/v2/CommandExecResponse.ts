// Generated from the server's Go types. Do not edit.

/** CommandExecResponse is how a command ended, with the output that was not streamed. */
export type CommandExecResponse = {
  /** `exitCode` is 128 plus the signal for a command that was killed. */
  exitCode: number;
  stdout: string;
  stderr: string;
};
