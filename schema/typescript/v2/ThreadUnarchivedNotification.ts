// Generated from the server's Go types. Do not edit.

/** ThreadUnarchivedNotification tells every client that a thread is back. */
export type ThreadUnarchivedNotification = {
  threadId: string;
};
