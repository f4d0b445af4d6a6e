// Generated from the server's Go types. Do not edit.

/** CommandExecOutputStream is where output was written. */
export type CommandExecOutputStream = "stdout" | "stderr";
