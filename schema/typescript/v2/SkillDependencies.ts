// Generated from the server's Go types. Do not edit.

import type { SkillToolDependency } from "./SkillToolDependency.js";

/** SkillDependencies are what a skill says that it needs. */
export type SkillDependencies = {
  tools: Array<SkillToolDependency>;
};
