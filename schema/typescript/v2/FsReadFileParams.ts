// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsReadFileParams reads a regular file of up to 256 MiB. */
export type FsReadFileParams = {
  path: AbsolutePathBuf;
};
