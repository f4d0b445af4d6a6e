// Generated from the server's Go types. Do not edit.

/** ThreadLoadedListParams lists the threads that this server holds in memory. */
export type ThreadLoadedListParams = {
  cursor?: string | null;
  limit?: number | null;
};
