// Generated from the server's Go types. Do not edit.

/** ThreadRollbackParams is the undo of older clients: it drops a loaded thread's last turns. */
export type ThreadRollbackParams = {
  threadId: string;
  /** `numTurns` is at least 1. */
  numTurns: number;
};
