// Generated from the server's Go types. Do not edit.

/**
 * FileChangeApprovalDecision is a plain answer. "acceptForSession" holds for the same action in
 * the same loaded thread; "decline" lets the turn go on; "cancel" also interrupts it.
 */
export type FileChangeApprovalDecision = "accept" | "acceptForSession" | "decline" | "cancel";
