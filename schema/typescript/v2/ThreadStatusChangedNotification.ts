// Generated from the server's Go types. Do not edit.

import type { ThreadStatus } from "./ThreadStatus.js";

/** ThreadStatusChangedNotification tells every client what a thread is doing. */
export type ThreadStatusChangedNotification = {
  threadId: string;
  status: ThreadStatus;
};
