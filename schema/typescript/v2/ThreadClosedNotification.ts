// Generated from the server's Go types. Do not edit.

/** ThreadClosedNotification says that a thread has been unloaded. */
export type ThreadClosedNotification = {
  threadId: string;
};
