// Generated from the server's Go types. Do not edit.

import type { TurnPlanStepStatus } from "./TurnPlanStepStatus.js";

/** TurnPlanStep is one line of the checklist. */
export type TurnPlanStep = {
  step: string;
  status: TurnPlanStepStatus;
};
