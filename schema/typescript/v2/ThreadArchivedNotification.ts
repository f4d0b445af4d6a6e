// Generated from the server's Go types. Do not edit.

/** ThreadArchivedNotification tells every client that a thread was archived. */
export type ThreadArchivedNotification = {
  threadId: string;
};
