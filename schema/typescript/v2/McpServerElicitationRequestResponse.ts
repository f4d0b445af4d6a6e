// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";
import type { McpServerElicitationAction } from "./McpServerElicitationAction.js";

/** McpServerElicitationRequestResponse is the user's answer. */
export type McpServerElicitationRequestResponse = {
  action: McpServerElicitationAction;
  _meta?: JsonValue;
  content?: JsonValue;
};
