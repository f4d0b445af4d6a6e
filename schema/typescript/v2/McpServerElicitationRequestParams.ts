// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/**
 * McpServerElicitationRequestParams is an MCP server's question to the user, or, where _meta has
 * codex_approval_kind, our own question whether one of its tools may run.
 */
export type McpServerElicitationRequestParams = {
  threadId: string;
  serverName: string;
  /** `mode` is "form", with requestedSchema, or "url", with url and elicitationId. */
  mode: string;
  message: string;
  _meta: JsonValue;
  elicitationId?: string;
  requestedSchema?: JsonValue;
  turnId: string | null;
  url?: string;
};
