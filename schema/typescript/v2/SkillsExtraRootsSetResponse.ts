// Generated from the server's Go types. Do not edit.

/** SkillsExtraRootsSetResponse says that the folders are in use. */
export type SkillsExtraRootsSetResponse = Record<string, never>;
