// Generated from the server's Go types. Do not edit.

/** RequestId identifies a request within its connection. */
export type RequestId =
  | string
  | number;
