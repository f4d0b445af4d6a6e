// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsCreateDirectoryParams makes a folder. */
export type FsCreateDirectoryParams = {
  path: AbsolutePathBuf;
  /** `recursive` also makes missing parents, and accepts a folder that exists. The default is true. */
  recursive?: boolean | null;
};
