// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** McpResourceReadParams reads one of a server's resources. */
export type McpResourceReadParams = {
  server: string;
  uri: string;
  _meta?: JsonValue;
  /** `originCallId` is handed back in the response. */
  originCallId?: string | null;
  /** `threadId` names a loaded thread. Without one the server is started for this request alone. */
  threadId?: string | null;
};
