// Generated from the server's Go types. Do not edit.

/** SkillsConfigWriteResponse is the skill's state, which a flag or a profile may have decided. */
export type SkillsConfigWriteResponse = {
  effectiveEnabled: boolean;
};
