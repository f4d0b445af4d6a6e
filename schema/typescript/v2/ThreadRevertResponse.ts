// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadRevertResponse is the thread without its turns, and cursors to page back through what is left. */
export type ThreadRevertResponse = {
  thread: Thread;
  itemsBackwardsCursor: string | null;
  turnsBackwardsCursor: string | null;
};
