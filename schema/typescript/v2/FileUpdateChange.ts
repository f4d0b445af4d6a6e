// Generated from the server's Go types. Do not edit.

import type { PatchChangeKind } from "./PatchChangeKind.js";

/** FileUpdateChange is what a patch does to one file. */
export type FileUpdateChange = {
  path: string;
  kind: PatchChangeKind;
  /** `diff` is the whole content of an added or deleted file, and unified-diff hunks for an updated one. */
  diff: string;
};
