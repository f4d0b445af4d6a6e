// Generated from the server's Go types. Do not edit.

/** CommandExecutionSource is who gave a command. */
export type CommandExecutionSource = "agent" | "userShell";
