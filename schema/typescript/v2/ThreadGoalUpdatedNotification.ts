// Generated from the server's Go types. Do not edit.

import type { ThreadGoal } from "./ThreadGoal.js";

/** ThreadGoalUpdatedNotification carries the goal after any change. */
export type ThreadGoalUpdatedNotification = {
  threadId: string;
  goal: ThreadGoal;
  turnId: string | null;
};
