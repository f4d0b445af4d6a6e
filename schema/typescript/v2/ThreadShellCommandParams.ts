// Generated from the server's Go types. Do not edit.

/**
 * ThreadShellCommandParams runs a script that the user typed, with no sandbox and no question, and
 * tells the model of it.
 */
export type ThreadShellCommandParams = {
  threadId: string;
  command: string;
  /** `timeoutMs` defaults to an hour. */
  timeoutMs?: number | null;
};
