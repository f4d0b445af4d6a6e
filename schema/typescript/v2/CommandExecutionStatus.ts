// Generated from the server's Go types. Do not edit.

/** CommandExecutionStatus is how far a command has come. */
export type CommandExecutionStatus = "inProgress" | "completed" | "failed" | "declined";
