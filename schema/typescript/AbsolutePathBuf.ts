// Generated from the server's Go types. Do not edit.

/** AbsolutePathBuf is an absolute path on the server's machine. */
export type AbsolutePathBuf = string;
