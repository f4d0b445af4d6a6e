// Generated from the server's Go types. Do not edit.

import type { ThreadTokenUsage } from "./ThreadTokenUsage.js";

/** ThreadTokenUsageUpdatedNotification follows each model response, and a resume. */
export type ThreadTokenUsageUpdatedNotification = {
  threadId: string;
  turnId: string;
  tokenUsage: ThreadTokenUsage;
};
