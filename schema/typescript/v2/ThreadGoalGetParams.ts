// Generated from the server's Go types. Do not edit.

/** ThreadGoalGetParams reads the goal. */
export type ThreadGoalGetParams = {
  threadId: string;
};
