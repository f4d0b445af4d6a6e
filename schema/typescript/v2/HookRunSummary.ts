// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";
import type { HookEventName } from "./HookEventName.js";
import type { HookOutputEntry } from "./HookOutputEntry.js";
import type { HookRunStatus } from "./HookRunStatus.js";
import type { HookSource } from "./HookSource.js";

/** HookRunSummary is one run of one hook. */
export type HookRunSummary = {
  id: string;
  eventName: HookEventName;
  /** `handlerType` is always "command". */
  handlerType: string;
  sourcePath: AbsolutePathBuf;
  source: HookSource;
  displayOrder: number;
  /** `executionMode` is always "sync". */
  executionMode: string;
  /** `scope` is "thread" for sessionStart and sessionEnd, and otherwise "turn". */
  scope: string;
  status: HookRunStatus;
  /** `startedAt` and CompletedAt are Unix seconds. */
  startedAt: number;
  entries: Array<HookOutputEntry>;
  completedAt: number | null;
  durationMs: number | null;
  statusMessage: string | null;
};
