// Generated from the server's Go types. Do not edit.

import type { AdditionalPermissionProfile } from "./AdditionalPermissionProfile.js";

/** PermissionsRequestApprovalParams asks for access beyond the sandbox for the commands to come. */
export type PermissionsRequestApprovalParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  startedAtMs: number;
  cwd: string;
  permissions: AdditionalPermissionProfile;
  /** `reason` is the model's justification, or that of the rule or the hook that asks. */
  reason: string | null;
};
