// Generated from the server's Go types. Do not edit.

/** ThreadShellCommandResponse says that the command has begun. It is reported as an item. */
export type ThreadShellCommandResponse = Record<string, never>;
