// Generated from the server's Go types. Do not edit.

/** McpServerStatusDetail says whether resources are listed too, as they are by default. */
export type McpServerStatusDetail = "full" | "toolsAndAuthOnly";
