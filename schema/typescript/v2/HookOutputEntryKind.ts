// Generated from the server's Go types. Do not edit.

/** HookOutputEntryKind says what an entry's text is. */
export type HookOutputEntryKind = "warning" | "stop" | "feedback" | "context" | "error";
