// Generated from the server's Go types. Do not edit.

/** PatchApplyStatus is how far a patch has come. */
export type PatchApplyStatus = "inProgress" | "completed" | "failed" | "declined";
