// Generated from the server's Go types. Do not edit.

/** GetAccountRateLimitsParams asks for the limits of a ChatGPT plan. */
export type GetAccountRateLimitsParams = Record<string, never>;
