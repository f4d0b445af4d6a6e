// Generated from the server's Go types. Do not edit.

/** ThreadGoalClearParams removes the goal. A running turn goes on. */
export type ThreadGoalClearParams = {
  threadId: string;
};
