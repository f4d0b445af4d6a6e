// Generated from the server's Go types. Do not edit.

import type { ThreadGoal } from "./ThreadGoal.js";

/** ThreadGoalSetResponse is the goal as stored. */
export type ThreadGoalSetResponse = {
  goal: ThreadGoal;
};
