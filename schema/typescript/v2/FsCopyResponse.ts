// Generated from the server's Go types. Do not edit.

/** FsCopyResponse is empty. */
export type FsCopyResponse = Record<string, never>;
