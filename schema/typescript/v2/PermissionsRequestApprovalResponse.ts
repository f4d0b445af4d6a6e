// Generated from the server's Go types. Do not edit.

import type { AdditionalPermissionProfile } from "./AdditionalPermissionProfile.js";
import type { PermissionGrantScope } from "./PermissionGrantScope.js";

/** PermissionsRequestApprovalResponse grants what was both asked for and is listed here. */
export type PermissionsRequestApprovalResponse = {
  permissions: AdditionalPermissionProfile;
  scope?: PermissionGrantScope | null;
  /**
   * `strictAutoReview` grants on condition that every later command is reviewed. That is not done
   * here, so nothing is granted.
   */
  strictAutoReview?: boolean | null;
};
