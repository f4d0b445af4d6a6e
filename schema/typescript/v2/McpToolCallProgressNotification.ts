// Generated from the server's Go types. Do not edit.

/** McpToolCallProgressNotification is an MCP server's word on a call that it is working on. */
export type McpToolCallProgressNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  message: string;
};
