// Generated from the server's Go types. Do not edit.

import type { Account } from "./Account.js";

/** GetAccountResponse calls for a login if account is null and requiresOpenaiAuth is true. */
export type GetAccountResponse = {
  requiresOpenaiAuth: boolean;
  account: Account | null;
};
