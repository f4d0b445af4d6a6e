// Generated from the server's Go types. Do not edit.

/** ThreadDeleteParams removes a thread for good. A loaded one is interrupted and unloaded. */
export type ThreadDeleteParams = {
  threadId: string;
};
