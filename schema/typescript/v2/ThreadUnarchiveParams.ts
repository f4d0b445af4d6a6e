// Generated from the server's Go types. Do not edit.

/** ThreadUnarchiveParams brings an archived thread back, without loading it. */
export type ThreadUnarchiveParams = {
  threadId: string;
};
