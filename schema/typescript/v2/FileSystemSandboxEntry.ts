// Generated from the server's Go types. Do not edit.

import type { FileSystemPath } from "./FileSystemPath.js";

/** FileSystemSandboxEntry gives one path one kind of access: "read" or "write". */
export type FileSystemSandboxEntry = {
  path: FileSystemPath;
  access: string;
};
