// Generated from the server's Go types. Do not edit.

/** ProcessOutputStream is where output was written. */
export type ProcessOutputStream = "stdout" | "stderr";
