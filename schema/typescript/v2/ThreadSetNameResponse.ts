// Generated from the server's Go types. Do not edit.

/** ThreadSetNameResponse says that the name is stored. */
export type ThreadSetNameResponse = Record<string, never>;
