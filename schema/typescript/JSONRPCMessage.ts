// Generated from the server's Go types. Do not edit.

import type { JSONRPCError } from "./JSONRPCError.js";
import type { JSONRPCNotification } from "./JSONRPCNotification.js";
import type { JSONRPCRequest } from "./JSONRPCRequest.js";
import type { JSONRPCResponse } from "./JSONRPCResponse.js";

/** Any message, in either direction. */
export type JSONRPCMessage = JSONRPCRequest | JSONRPCNotification | JSONRPCResponse | JSONRPCError;
