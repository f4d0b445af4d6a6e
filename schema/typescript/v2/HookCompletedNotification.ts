// Generated from the server's Go types. Do not edit.

import type { HookRunSummary } from "./HookRunSummary.js";

/** HookCompletedNotification closes the run with the same id. */
export type HookCompletedNotification = {
  threadId: string;
  run: HookRunSummary;
  turnId: string | null;
};
