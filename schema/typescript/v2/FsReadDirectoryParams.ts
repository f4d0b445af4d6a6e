// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsReadDirectoryParams lists a folder. */
export type FsReadDirectoryParams = {
  path: AbsolutePathBuf;
};
