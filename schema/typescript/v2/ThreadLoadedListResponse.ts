// Generated from the server's Go types. Do not edit.

/** ThreadLoadedListResponse holds thread ids, oldest first. */
export type ThreadLoadedListResponse = {
  data: Array<string>;
  nextCursor: string | null;
};
