// Generated from the server's Go types. Do not edit.

/** ThreadGoalClearedNotification says that the goal is gone. */
export type ThreadGoalClearedNotification = {
  threadId: string;
};
