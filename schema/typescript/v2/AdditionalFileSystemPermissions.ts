// Generated from the server's Go types. Do not edit.

import type { FileSystemSandboxEntry } from "./FileSystemSandboxEntry.js";

/** AdditionalFileSystemPermissions is the file part of wider access. */
export type AdditionalFileSystemPermissions = {
  /** `entries` is another way to write the two lists. In an answer both ways count. */
  entries?: Array<FileSystemSandboxEntry> | null;
  read: Array<string> | null;
  write: Array<string> | null;
};
