// Generated from the server's Go types. Do not edit.

import type { SortDirection } from "./SortDirection.js";
import type { TurnItemsView } from "./TurnItemsView.js";

/** ThreadTurnsListParams asks for a page of turns: by default the newest 25, as summaries. */
export type ThreadTurnsListParams = {
  threadId: string;
  cursor?: string | null;
  itemsView?: TurnItemsView | null;
  /** `limit` is cut to 100. */
  limit?: number | null;
  sortDirection?: SortDirection | null;
};
