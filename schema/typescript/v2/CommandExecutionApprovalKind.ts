// Generated from the server's Go types. Do not edit.

/** CommandExecutionApprovalKind tells a new command from text typed into a running one. */
export type CommandExecutionApprovalKind = "command" | "writeStdin";
