// Generated from the server's Go types. Do not edit.

/** ThreadApproveGuardianDeniedActionResponse says that the model has been told. */
export type ThreadApproveGuardianDeniedActionResponse = Record<string, never>;
