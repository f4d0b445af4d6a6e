// Generated from the server's Go types. Do not edit.

import type { TurnPlanStep } from "./TurnPlanStep.js";

/** TurnPlanUpdatedNotification is the model's checklist, whole. */
export type TurnPlanUpdatedNotification = {
  threadId: string;
  turnId: string;
  plan: Array<TurnPlanStep>;
  explanation: string | null;
};
