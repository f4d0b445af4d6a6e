// Generated from the server's Go types. Do not edit.

/** McpServerConnectionStatus is how a server stands. */
export type McpServerConnectionStatus = "starting" | "connected" | "failed" | "cancelled" | "disabled";
