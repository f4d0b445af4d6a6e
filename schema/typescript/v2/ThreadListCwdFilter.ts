// Generated from the server's Go types. Do not edit.

/** ThreadListCwdFilter is one folder or several. */
export type ThreadListCwdFilter =
  | string
  | Array<string>;
