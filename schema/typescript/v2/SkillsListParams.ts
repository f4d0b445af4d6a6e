// Generated from the server's Go types. Do not edit.

/** SkillsListParams lists the skills that are on disk now. */
export type SkillsListParams = {
  /** `cwds` default to the server's own folder. */
  cwds?: Array<string> | null;
};
