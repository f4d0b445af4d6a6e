// Generated from the server's Go types. Do not edit.

import type { ThreadGoalStatus } from "./ThreadGoalStatus.js";

/** ThreadGoal is an objective and what has been spent on it. */
export type ThreadGoal = {
  threadId: string;
  objective: string;
  status: ThreadGoalStatus;
  tokensUsed: number;
  timeUsedSeconds: number;
  createdAt: number;
  updatedAt: number;
  /** `tokenBudget` is checked between turns. Cached input does not count. */
  tokenBudget: number | null;
};
