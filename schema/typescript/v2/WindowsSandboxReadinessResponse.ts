// Generated from the server's Go types. Do not edit.

/** WindowsSandboxReadinessResponse says that there is no Windows sandbox. */
export type WindowsSandboxReadinessResponse = {
  /** `status` is always "notConfigured". */
  status: string;
};
