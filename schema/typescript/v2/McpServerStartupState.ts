// Generated from the server's Go types. Do not edit.

/** McpServerStartupState is a step in a server's life. */
export type McpServerStartupState = "starting" | "ready" | "failed" | "cancelled";
