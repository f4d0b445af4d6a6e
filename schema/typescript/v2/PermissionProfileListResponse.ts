// Generated from the server's Go types. Do not edit.

import type { PermissionProfileSummary } from "./PermissionProfileSummary.js";

/** PermissionProfileListResponse is one page of profiles. */
export type PermissionProfileListResponse = {
  data: Array<PermissionProfileSummary>;
  nextCursor: string | null;
};
