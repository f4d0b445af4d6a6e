// Generated from the server's Go types. Do not edit.

/** ThreadArchiveResponse says that the thread is archived. */
export type ThreadArchiveResponse = Record<string, never>;
