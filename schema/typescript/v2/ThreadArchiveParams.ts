// Generated from the server's Go types. Do not edit.

/** ThreadArchiveParams takes a thread out of the listing. A loaded one is interrupted and unloaded. */
export type ThreadArchiveParams = {
  threadId: string;
};
