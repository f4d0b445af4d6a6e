// Generated from the server's Go types. Do not edit.

import type { CancelLoginAccountStatus } from "./CancelLoginAccountStatus.js";

/** CancelLoginAccountResponse is always "notFound". */
export type CancelLoginAccountResponse = {
  status: CancelLoginAccountStatus;
};
