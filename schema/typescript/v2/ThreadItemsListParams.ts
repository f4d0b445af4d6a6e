// Generated from the server's Go types. Do not edit.

import type { SortDirection } from "./SortDirection.js";
import type { ThreadItemOutputDeferral } from "./ThreadItemOutputDeferral.js";
import type { ThreadItemsListCursor } from "./ThreadItemsListCursor.js";

/** ThreadItemsListParams asks for a page of items: by default the oldest 25. */
export type ThreadItemsListParams = {
  threadId: string;
  cursor?: ThreadItemsListCursor | null;
  deferOutput?: ThreadItemOutputDeferral | null;
  /** `limit` is cut to 100. */
  limit?: number | null;
  sortDirection?: SortDirection | null;
  /** `turnId` keeps to the items of one turn. */
  turnId?: string | null;
};
