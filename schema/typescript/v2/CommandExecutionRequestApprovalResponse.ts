// Generated from the server's Go types. Do not edit.

import type { CommandExecutionApprovalDecision } from "./CommandExecutionApprovalDecision.js";

/** CommandExecutionRequestApprovalResponse answers a question about a command or a host. */
export type CommandExecutionRequestApprovalResponse = {
  decision: CommandExecutionApprovalDecision;
  /** `reason` is given to the model with a refusal. */
  reason?: string | null;
};
