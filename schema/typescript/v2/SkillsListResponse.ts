// Generated from the server's Go types. Do not edit.

import type { SkillsListEntry } from "./SkillsListEntry.js";

/** SkillsListResponse holds one entry per folder. */
export type SkillsListResponse = {
  data: Array<SkillsListEntry>;
};
