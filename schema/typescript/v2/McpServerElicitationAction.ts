// Generated from the server's Go types. Do not edit.

/** McpServerElicitationAction is how the user closed the question. */
export type McpServerElicitationAction = "accept" | "decline" | "cancel";
