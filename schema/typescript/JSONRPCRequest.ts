// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "./serde_json/JsonValue.js";
import type { RequestId } from "./RequestId.js";

/** JSONRPCRequest is a call that gets a response or an error. "jsonrpc" may be left out of any message. */
export type JSONRPCRequest = {
  id: RequestId;
  method: string;
  params?: JsonValue;
};
