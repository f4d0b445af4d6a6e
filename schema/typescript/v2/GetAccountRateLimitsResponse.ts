// Generated from the server's Go types. Do not edit.

/** GetAccountRateLimitsResponse is never sent: the answer is the error that says no such account is logged in. */
export type GetAccountRateLimitsResponse = Record<string, never>;
