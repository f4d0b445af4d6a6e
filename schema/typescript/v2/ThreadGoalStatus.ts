// Generated from the server's Go types. Do not edit.

/**
 * ThreadGoalStatus is how a goal stands. Only an active one is worked on. An interrupt pauses it,
 * and a failed turn, or three in a row that call no tool, block it.
 */
export type ThreadGoalStatus = "active" | "paused" | "blocked" | "usageLimited" | "budgetLimited" | "complete";
