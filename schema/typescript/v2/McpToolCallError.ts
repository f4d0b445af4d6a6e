// Generated from the server's Go types. Do not edit.

/** McpToolCallError is why a call gave no answer. */
export type McpToolCallError = {
  message: string;
};
