// Generated from the server's Go types. Do not edit.

/** ThreadDeleteResponse says that the thread is gone. */
export type ThreadDeleteResponse = Record<string, never>;
