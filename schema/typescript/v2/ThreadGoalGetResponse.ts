// Generated from the server's Go types. Do not edit.

import type { ThreadGoal } from "./ThreadGoal.js";

/** ThreadGoalGetResponse is the goal, if there is one. */
export type ThreadGoalGetResponse = {
  goal: ThreadGoal | null;
};
