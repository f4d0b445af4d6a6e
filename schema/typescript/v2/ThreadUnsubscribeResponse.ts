// Generated from the server's Go types. Do not edit.

import type { ThreadUnsubscribeStatus } from "./ThreadUnsubscribeStatus.js";

/** ThreadUnsubscribeResponse says how the thread stood. */
export type ThreadUnsubscribeResponse = {
  status: ThreadUnsubscribeStatus;
};
