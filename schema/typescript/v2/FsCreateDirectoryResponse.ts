// Generated from the server's Go types. Do not edit.

/** FsCreateDirectoryResponse is empty. */
export type FsCreateDirectoryResponse = Record<string, never>;
