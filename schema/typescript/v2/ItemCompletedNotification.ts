// Generated from the server's Go types. Do not edit.

import type { ThreadItem } from "./ThreadItem.js";

/** ItemCompletedNotification carries the final form of an item. */
export type ItemCompletedNotification = {
  threadId: string;
  turnId: string;
  item: ThreadItem;
  completedAtMs: number;
};
