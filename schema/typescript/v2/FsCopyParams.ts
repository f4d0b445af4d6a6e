// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsCopyParams copies a file, a folder or a link. Files at the destination are overwritten. */
export type FsCopyParams = {
  sourcePath: AbsolutePathBuf;
  destinationPath: AbsolutePathBuf;
  /** `recursive` must be true to copy a folder. */
  recursive?: boolean | null;
};
