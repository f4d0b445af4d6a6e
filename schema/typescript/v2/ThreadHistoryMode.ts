// Generated from the server's Go types. Do not edit.

/** ThreadHistoryMode is how the client means to read a thread's history. Every method works in both. */
export type ThreadHistoryMode = "legacy" | "paginated";
