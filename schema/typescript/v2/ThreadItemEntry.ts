// Generated from the server's Go types. Do not edit.

import type { ThreadItem } from "./ThreadItem.js";

/** ThreadItemEntry is an item and its turn. The times are null where the rollout has none. */
export type ThreadItemEntry = {
  turnId: string;
  item: ThreadItem;
  completedAtMs: number | null;
  startedAtMs: number | null;
};
