// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** McpToolCallResult is a tool's answer, in MCP's own JSON. */
export type McpToolCallResult = {
  content: Array<JsonValue>;
  _meta: JsonValue;
  structuredContent: JsonValue;
};
