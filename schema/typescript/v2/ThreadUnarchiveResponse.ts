// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadUnarchiveResponse is the thread, without its turns. */
export type ThreadUnarchiveResponse = {
  thread: Thread;
};
