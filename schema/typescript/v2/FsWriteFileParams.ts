// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsWriteFileParams makes a file or replaces its content. Its folder must exist. */
export type FsWriteFileParams = {
  path: AbsolutePathBuf;
  dataBase64: string;
};
