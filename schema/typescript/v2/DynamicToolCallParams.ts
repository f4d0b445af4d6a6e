// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** DynamicToolCallParams has the client run one of its own tools. */
export type DynamicToolCallParams = {
  threadId: string;
  turnId: string;
  callId: string;
  tool: string;
  arguments: JsonValue;
  namespace: string | null;
};
