// Generated from the server's Go types. Do not edit.

import type { ErrorData } from "./v2/ErrorData.js";
import type { JsonValue } from "./serde_json/JsonValue.js";

/** JSONRPCErrorError says why a request failed. */
export type JSONRPCErrorError = {
  code: number;
  message: string;
  /** `data` is an ErrorData in the server's errors. A client's may hold anything. */
  data?: ErrorData | JsonValue;
};
