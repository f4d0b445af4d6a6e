// Generated from the server's Go types. Do not edit.

/** ModeKind tells planning from doing. */
export type ModeKind = "plan" | "default";
