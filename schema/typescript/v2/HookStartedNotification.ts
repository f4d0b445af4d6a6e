// Generated from the server's Go types. Do not edit.

import type { HookRunSummary } from "./HookRunSummary.js";

/** HookStartedNotification opens a run of a hook. A hook that runs in the background has none. */
export type HookStartedNotification = {
  threadId: string;
  run: HookRunSummary;
  turnId: string | null;
};
