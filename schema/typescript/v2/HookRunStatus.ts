// Generated from the server's Go types. Do not edit.

/** HookRunStatus is how a run stands. */
export type HookRunStatus = "running" | "completed" | "failed" | "blocked" | "stopped";
