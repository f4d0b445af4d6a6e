// Generated from the server's Go types. Do not edit.

import type { AuthMode } from "../AuthMode.js";

/** AccountUpdatedNotification follows a login or a logout. */
export type AccountUpdatedNotification = {
  authMode: AuthMode | null;
  /** `planType` is always null: an API key has no plan. */
  planType: string | null;
};
