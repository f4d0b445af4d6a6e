// Generated from the server's Go types. Do not edit.

import type { FsReadDirectoryEntry } from "./FsReadDirectoryEntry.js";

/** FsReadDirectoryResponse holds the entries, sorted by name. */
export type FsReadDirectoryResponse = {
  entries: Array<FsReadDirectoryEntry>;
};
