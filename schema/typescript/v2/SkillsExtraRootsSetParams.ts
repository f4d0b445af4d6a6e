// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** SkillsExtraRootsSetParams replaces the further folders that hold skills, until the server ends. */
export type SkillsExtraRootsSetParams = {
  extraRoots: Array<AbsolutePathBuf>;
};
