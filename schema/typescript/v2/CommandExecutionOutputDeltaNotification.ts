// Generated from the server's Go types. Do not edit.

/** CommandExecutionOutputDeltaNotification is more of a command's output, up to its first MiB. */
export type CommandExecutionOutputDeltaNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  delta: string;
};
