// Generated from the server's Go types. Do not edit.

/** GetAccountParams asks whether the configured provider has the login that it needs. */
export type GetAccountParams = Record<string, never>;
