// Generated from the server's Go types. Do not edit.

/** ThreadRevertedNotification says that turns were dropped, so that what a client shows is stale. */
export type ThreadRevertedNotification = {
  threadId: string;
};
