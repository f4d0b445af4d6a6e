// Generated from the server's Go types. Do not edit.

/** CommandExecWriteResponse says that the input is on its way. */
export type CommandExecWriteResponse = Record<string, never>;
