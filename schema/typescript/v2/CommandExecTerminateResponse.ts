// Generated from the server's Go types. Do not edit.

/** CommandExecTerminateResponse is empty. */
export type CommandExecTerminateResponse = Record<string, never>;
