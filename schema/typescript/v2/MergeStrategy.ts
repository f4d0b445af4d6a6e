// Generated from the server's Go types. Do not edit.

/** MergeStrategy says what becomes of a table that is already there: "upsert" keeps its other keys. */
export type MergeStrategy = "replace" | "upsert";
