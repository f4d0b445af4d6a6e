// Generated from the server's Go types. Do not edit.

/** ThreadQueueChangedNotification says that the queue should be read again. */
export type ThreadQueueChangedNotification = {
  threadId: string;
};
