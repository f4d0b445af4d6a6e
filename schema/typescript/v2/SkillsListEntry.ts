// Generated from the server's Go types. Do not edit.

import type { SkillErrorInfo } from "./SkillErrorInfo.js";
import type { SkillMetadata } from "./SkillMetadata.js";

/** SkillsListEntry is the skills of a thread in one folder, nearest first. */
export type SkillsListEntry = {
  cwd: string;
  skills: Array<SkillMetadata>;
  errors: Array<SkillErrorInfo>;
};
