// Generated from the server's Go types. Do not edit.

/** FsReadDirectoryEntry is one name in a folder. A link counts as what it leads to. */
export type FsReadDirectoryEntry = {
  fileName: string;
  isDirectory: boolean;
  isFile: boolean;
};
