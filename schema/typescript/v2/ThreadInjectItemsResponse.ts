// Generated from the server's Go types. Do not edit.

/** ThreadInjectItemsResponse says that the items were added. */
export type ThreadInjectItemsResponse = Record<string, never>;
