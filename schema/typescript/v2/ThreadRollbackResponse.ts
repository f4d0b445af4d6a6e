// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadRollbackResponse is the thread with the turns that are left. */
export type ThreadRollbackResponse = {
  thread: Thread;
};
