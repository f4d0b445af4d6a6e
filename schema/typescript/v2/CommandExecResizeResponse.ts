// Generated from the server's Go types. Do not edit.

/** CommandExecResizeResponse is empty. */
export type CommandExecResizeResponse = Record<string, never>;
