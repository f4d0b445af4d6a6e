// Generated from the server's Go types. Do not edit.

/** ThreadCompactStartResponse says that the turn has begun. */
export type ThreadCompactStartResponse = Record<string, never>;
