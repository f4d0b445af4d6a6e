// Generated from the server's Go types. Do not edit.

/** SkillsChangedNotification says that skills/list would now answer differently. */
export type SkillsChangedNotification = Record<string, never>;
