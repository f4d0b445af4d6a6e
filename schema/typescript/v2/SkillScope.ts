// Generated from the server's Go types. Do not edit.

/** SkillScope says whose skill it is. */
export type SkillScope = "user" | "repo" | "system" | "admin";
