// Generated from the server's Go types. Do not edit.

/** FsUnwatchResponse is empty. */
export type FsUnwatchResponse = Record<string, never>;
