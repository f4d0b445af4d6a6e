// Generated from the server's Go types. Do not edit.

/** PermissionGrantScope is how long a grant holds: for the "turn" (the default) or the loaded thread. */
export type PermissionGrantScope = "turn" | "session";
