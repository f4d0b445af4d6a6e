// Generated from the server's Go types. Do not edit.

/** LogoutAccountResponse says that no key is stored. One in the environment still counts. */
export type LogoutAccountResponse = Record<string, never>;
