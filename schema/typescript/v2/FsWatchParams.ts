// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsWatchParams asks for fs/changed about a file, or a folder's own entries. The path need not exist yet. */
export type FsWatchParams = {
  /** `watchId` is the client's name for the watch, unique within the connection. */
  watchId: string;
  path: AbsolutePathBuf;
};
