// Generated from the server's Go types. Do not edit.

/** TurnStatus is how a turn stands. */
export type TurnStatus = "completed" | "interrupted" | "failed" | "inProgress";
