// Generated from the server's Go types. Do not edit.

import type { ThreadItemEntry } from "./ThreadItemEntry.js";

/** ThreadItemsListResponse is a page of items. */
export type ThreadItemsListResponse = {
  data: Array<ThreadItemEntry>;
  /** `backwardsCursor` pages from the start of this page in the other direction. */
  backwardsCursor: string | null;
  nextCursor: string | null;
};
