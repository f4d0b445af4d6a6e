// Generated from the server's Go types. Do not edit.

/** HookErrorInfo is a fault in a file. */
export type HookErrorInfo = {
  path: string;
  message: string;
};
