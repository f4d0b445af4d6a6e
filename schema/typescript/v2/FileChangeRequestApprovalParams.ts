// Generated from the server's Go types. Do not edit.

/** FileChangeRequestApprovalParams asks about a whole patch. Its changes are in the started item. */
export type FileChangeRequestApprovalParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  startedAtMs: number;
  /** `reason` is the model's justification, or that of the rule or the hook that asks. */
  reason: string | null;
};
