// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "./serde_json/JsonValue.js";

/** JSONRPCNotification is a message that gets no answer. */
export type JSONRPCNotification = {
  method: string;
  params?: JsonValue;
};
