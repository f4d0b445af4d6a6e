// Generated from the server's Go types. Do not edit.

/** TurnPlanStepStatus is how far a step has come. */
export type TurnPlanStepStatus = "pending" | "inProgress" | "completed";
