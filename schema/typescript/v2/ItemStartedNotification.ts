// Generated from the server's Go types. Do not edit.

import type { ThreadItem } from "./ThreadItem.js";

/**
 * ItemStartedNotification opens an item. It completes before its turn does, unless it is a command
 * that has gone to the background.
 */
export type ItemStartedNotification = {
  threadId: string;
  turnId: string;
  item: ThreadItem;
  startedAtMs: number;
};
