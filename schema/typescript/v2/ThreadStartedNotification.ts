// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadStartedNotification announces a new thread or a fork to every client. */
export type ThreadStartedNotification = {
  thread: Thread;
};
