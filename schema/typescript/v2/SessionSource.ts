// Generated from the server's Go types. Do not edit.

/** SessionSource is the kind of program that began a thread. */
export type SessionSource = "cli" | "vscode" | "exec" | "appServer" | "unknown";
