// Generated from the server's Go types. Do not edit.

/** FsRemoveResponse is empty. */
export type FsRemoveResponse = Record<string, never>;
