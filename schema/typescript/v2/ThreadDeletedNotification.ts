// Generated from the server's Go types. Do not edit.

/** ThreadDeletedNotification tells every client that a thread is gone. */
export type ThreadDeletedNotification = {
  threadId: string;
};
