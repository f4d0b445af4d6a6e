// Generated from the server's Go types. Do not edit.

/** PlanDeltaNotification is more of a proposed plan. The completed item has its final text. */
export type PlanDeltaNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  delta: string;
};
