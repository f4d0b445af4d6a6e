// Generated from the server's Go types. Do not edit.

import type { JSONRPCErrorError } from "./JSONRPCErrorError.js";
import type { RequestId } from "./RequestId.js";

/** JSONRPCError answers a request that failed. */
export type JSONRPCError = {
  id: RequestId;
  error: JSONRPCErrorError;
};
