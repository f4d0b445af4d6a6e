// Generated from the server's Go types. Do not edit.

import type { ThreadGoalStatus } from "./ThreadGoalStatus.js";

/** ThreadGoalSetParams makes or changes the goal. A new objective starts its counts afresh. */
export type ThreadGoalSetParams = {
  threadId: string;
  objective?: string | null;
  status?: ThreadGoalStatus | null;
  /** `tokenBudget` is removed by null. */
  tokenBudget?: number | null;
};
