// Generated from the server's Go types. Do not edit.

/** SkillErrorInfo is a file that could not be loaded. */
export type SkillErrorInfo = {
  path: string;
  message: string;
};
