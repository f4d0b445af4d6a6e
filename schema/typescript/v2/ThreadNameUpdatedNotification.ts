// Generated from the server's Go types. Do not edit.

/** ThreadNameUpdatedNotification tells every client a thread's new name. */
export type ThreadNameUpdatedNotification = {
  threadId: string;
  threadName?: string;
};
