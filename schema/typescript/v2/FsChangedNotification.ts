// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsChangedNotification lists what was made, changed or removed in the last tenth of a second. */
export type FsChangedNotification = {
  watchId: string;
  /** `changedPaths` holds the watched folder itself when there was too much to list: read it again. */
  changedPaths: Array<AbsolutePathBuf>;
};
