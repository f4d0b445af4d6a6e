// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";
import type { OverriddenMetadata } from "./OverriddenMetadata.js";
import type { WriteStatus } from "./WriteStatus.js";

/** ConfigWriteResponse says that the file is on disk. */
export type ConfigWriteResponse = {
  status: WriteStatus;
  version: string;
  filePath: AbsolutePathBuf;
  overriddenMetadata: OverriddenMetadata | null;
};
