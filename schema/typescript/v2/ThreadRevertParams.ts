// Generated from the server's Go types. Do not edit.

/**
 * ThreadRevertParams drops a turn and all after it from a loaded thread. Files that those turns
 * changed stay as they are.
 */
export type ThreadRevertParams = {
  threadId: string;
  beforeTurnId: string;
};
