// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadReadResponse is the thread, with all its turns if they were asked for. */
export type ThreadReadResponse = {
  thread: Thread;
};
