// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";

/** FsRemoveParams deletes a file, a folder or a link. A link's target is left alone. */
export type FsRemoveParams = {
  path: AbsolutePathBuf;
  /** `force` accepts a path that does not exist. The default is true. */
  force?: boolean | null;
  /** `recursive` deletes a folder with its content. The default is true. */
  recursive?: boolean | null;
};
