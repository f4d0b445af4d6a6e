// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/**
 * McpServerToolCallParams calls a tool on the user's own behalf. Nobody is asked, but a deny rule
 * refuses it.
 */
export type McpServerToolCallParams = {
  threadId: string;
  server: string;
  tool: string;
  _meta?: JsonValue;
  arguments?: JsonValue;
};
