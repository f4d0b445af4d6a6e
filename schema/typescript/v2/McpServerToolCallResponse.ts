// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** McpServerToolCallResponse is the tool's result. */
export type McpServerToolCallResponse = {
  content: Array<JsonValue>;
  isError: boolean;
  _meta?: JsonValue;
  structuredContent?: JsonValue;
};
