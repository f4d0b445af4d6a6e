// Generated from the server's Go types. Do not edit.

/** ThreadGoalClearResponse says whether there was a goal. */
export type ThreadGoalClearResponse = {
  cleared: boolean;
};
