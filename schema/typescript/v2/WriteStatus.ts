// Generated from the server's Go types. Do not edit.

/** WriteStatus is "okOverridden" if a higher layer hides a value that was written. */
export type WriteStatus = "ok" | "okOverridden";
