// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "./serde_json/JsonValue.js";
import type { RequestId } from "./RequestId.js";

/** JSONRPCResponse answers a request that succeeded. */
export type JSONRPCResponse = {
  id: RequestId;
  result: JsonValue;
};
