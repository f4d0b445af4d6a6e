// Generated from the server's Go types. Do not edit.

/** ThreadActiveFlag is something that a running turn waits for. */
export type ThreadActiveFlag = "waitingOnApproval" | "waitingOnUserInput";
