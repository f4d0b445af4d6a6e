// Generated from the server's Go types. Do not edit.

/**
 * TerminalInteractionNotification is what the model typed into a running command. An empty stdin
 * is a poll for output.
 */
export type TerminalInteractionNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  processId: string;
  stdin: string;
};
