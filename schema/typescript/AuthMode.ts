// Generated from the server's Go types. Do not edit.

/** AuthMode is the kind of login. */
export type AuthMode = "apikey";
