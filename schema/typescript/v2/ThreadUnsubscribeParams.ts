// Generated from the server's Go types. Do not edit.

/** ThreadUnsubscribeParams stops a thread's notifications. An idle thread that no client follows is unloaded. */
export type ThreadUnsubscribeParams = {
  threadId: string;
};
