// Generated from the server's Go types. Do not edit.

import type { FileChangeApprovalDecision } from "./FileChangeApprovalDecision.js";

/** FileChangeRequestApprovalResponse answers a question about a patch. */
export type FileChangeRequestApprovalResponse = {
  decision: FileChangeApprovalDecision;
  /** `reason` is given to the model with a refusal. */
  reason?: string | null;
};
