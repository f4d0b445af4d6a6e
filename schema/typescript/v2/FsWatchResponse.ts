// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsWatchResponse gives the path in the spelling that fs/changed will use. */
export type FsWatchResponse = {
  path: AbsolutePathBuf;
};
