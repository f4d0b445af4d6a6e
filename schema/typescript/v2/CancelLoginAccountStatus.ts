// Generated from the server's Go types. Do not edit.

/** CancelLoginAccountStatus is the outcome of account/login/cancel. */
export type CancelLoginAccountStatus = "notFound";
