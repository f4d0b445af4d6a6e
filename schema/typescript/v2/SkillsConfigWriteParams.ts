// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** SkillsConfigWriteParams turns a skill on or off in the user's config.toml, by path or by name. */
export type SkillsConfigWriteParams = {
  enabled: boolean;
  name?: string | null;
  path?: AbsolutePathBuf | null;
};
