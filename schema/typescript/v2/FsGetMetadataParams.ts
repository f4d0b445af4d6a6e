// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsGetMetadataParams asks what is at a path. */
export type FsGetMetadataParams = {
  path: AbsolutePathBuf;
};
