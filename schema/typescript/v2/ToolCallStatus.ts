// Generated from the server's Go types. Do not edit.

/** ToolCallStatus is how far a call to an MCP or a client's tool has come. A refused call has failed. */
export type ToolCallStatus = "inProgress" | "completed" | "failed";
