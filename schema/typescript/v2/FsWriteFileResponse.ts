// Generated from the server's Go types. Do not edit.

/** FsWriteFileResponse is empty. */
export type FsWriteFileResponse = Record<string, never>;
